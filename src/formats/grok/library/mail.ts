import { anyOf, either, maybe, type Patterns, spaced, template, use } from './notation.ts'

const FIELDS: Patterns = {
  EXIM_REMOTE_HOST: [
    'H=',
    maybe('(?!\\()', use('NOTSPACE', 'remote_hostname'), ' '),
    maybe(template`(<remote_heloname:NOTSPACE>) `),
    template`[<remote_host:IP>]${maybe(template`:<remote_port>`)}`,
  ].join(''),
  EXIM_INTERFACE: template`I=[<exim_interface:IP>]:<exim_interface_port>`,
  EXIM_PROTOCOL: template`P=<protocol:NOTSPACE>`,
  EXIM_MSG_SIZE: template`S=<exim_msg_size:INT>`,
  EXIM_HEADER_ID: template`id=<exim_header_id:NOTSPACE>`,
  EXIM_SUBJECT: template`T=<exim_subject:QS>`,
  EXIM_UNKNOWN_FIELD: `\\w{1,4}=${anyOf('QS', 'NOTSPACE')}`,
}

/** Exim's specification, in the chapter "Log files". */
export const MAIL: Patterns = {
  ...FIELDS,
  EXIM_NAMED_FIELDS: `(?: ${anyOf(...Object.keys(FIELDS))})*`,
  EXIM_DATE: template`<exim_year:YEAR>-<exim_month:MONTHNUM>-<exim_day:MONTHDAY> <exim_time:TIME>`,
  EXIM_PID: template`[<pid:POSINT>]`,
  // The last two parts are longer from version 4.97 on.
  EXIM_MSGID: `[^\\W_]{6}-${either('[^\\W_]{11}-[^\\W_]{4}', '[^\\W_]{6}-[^\\W_]{2}')}`,
  EXIM_FLAGS: either('<=', '=>', '->', '>>', '\\*>', '\\*\\*', '=='),
  EXIM_QT: '(?:\\d+[ywdhms])+',
  EXIM_MESSAGE_ARRIVAL: spaced(
    use('EXIM_DATE', 'timestamp') + maybe(' ', use('EXIM_PID')),
    use('EXIM_MSGID', 'exim_msgid'),
    '(?<exim_flags><=)',
    use('EMAILADDRESS', 'exim_sender_email') +
      use('EXIM_NAMED_FIELDS') +
      maybe(template` for <exim_recipient_email:EMAILADDRESS>`),
  ),
  EXIM: use('EXIM_MESSAGE_ARRIVAL'),
}
