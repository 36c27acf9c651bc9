import {
  bracketed,
  columns,
  either,
  enclosed,
  maybe,
  orDash,
  type Patterns,
  spaced,
  use,
} from './notation.ts'

const MESSAGE = use('GREEDYDATA', 'message')
const TIMESTAMP = use('SYSLOGTIMESTAMP', 'timestamp')
const TAG = `${use('SYSLOGPROG')}:`

/** RFC 3164, section 4.1.2. Some daemons write the facility and priority before the host. */
const header = (time: string) =>
  spaced(time, maybe(use('SYSLOGFACILITY'), ' ') + use('SYSLOGHOST', 'logsource'))

const BSD: Patterns = {
  SYSLOGHOST: use('IPORHOST'),
  SYSLOGFACILITY: `<${columns('NONNEGINT', 'facility', 'priority').join('.')}>`,
  // Visible ASCII, but for the brackets that hold the process id.
  PROG: '[!-~&&[^\\[\\]]]+',
  SYSLOGPROG: use('PROG', 'program') + maybe(bracketed(use('POSINT', 'pid'))),
  SYSLOGBASE: spaced(header(TIMESTAMP), TAG),
  SYSLOGBASE2:
    header(either(TIMESTAMP, use('TIMESTAMP_ISO8601', 'timestamp8601'))) + maybe(' ', TAG),
  SYSLOGLINE: spaced(use('SYSLOGBASE2'), MESSAGE),
}

const prefixed = (field: string) => `syslog5424_${field}`

/** RFC 5424, section 6. */
const IETF: Patterns = {
  SYSLOG5424PRINTASCII: '[\\x21-\\x7e]+',
  SYSLOG5424PRI: `<${use('NONNEGINT', prefixed('pri'))}>`,
  // Not all senders escape the brackets in a value.
  SYSLOG5424SD: either(`(?:${enclosed('\\[', '\\]')})+(?![^ ])`, '\\[.*?\\]+'),
  SYSLOG5424BASE: [
    use('SYSLOG5424PRI') + use('NONNEGINT', prefixed('ver')),
    orDash(use('TIMESTAMP_ISO8601', prefixed('ts'))),
    orDash(use('IPORHOST', prefixed('host'))),
    ...columns('SYSLOG5424PRINTASCII', ...['app', 'proc', 'msgid'].map(prefixed)).map(orDash),
    maybe(orDash(use('SYSLOG5424SD', prefixed('sd')))),
  ].join(' +'),
  SYSLOG5424LINE: `${use('SYSLOG5424BASE')} +${use('GREEDYDATA', prefixed('msg'))}`,
}

const inParentheses = (part: string) => `\\(${part}\\)`

/** What particular programs write after the header. */
const PROGRAMS: Patterns = {
  // pam_unix(sshd:session): session opened for user ann by (uid=0)
  SYSLOGPAMSESSION: spaced(
    use('SYSLOGBASE'),
    `(?=${MESSAGE})${use('WORD', 'pam_module')}${inParentheses(use('DATA', 'pam_caller'))}:`,
    'session',
    use('WORD', 'pam_session_state'),
    'for user',
    use('USERNAME', 'username') + maybe(' by ', use('GREEDYDATA', 'pam_by')),
  ),
  // (root) CMD (run-parts /etc/cron.hourly)
  CRON_ACTION: '[ A-Z]+',
  CRONLOG: spaced(
    use('SYSLOGBASE'),
    inParentheses(use('USER', 'user')),
    use('CRON_ACTION', 'action'),
    inParentheses(use('DATA', 'message')),
  ),
  // <166>May  1 2024 12:30:45 edge : %ASA-6-302013:
  CISCOTAG: ['[\\dA-Z]+', use('INT'), '[\\d_A-Z]+'].join('-'),
  CISCO_TAGGED_SYSLOG: [
    `^<${use('POSINT', 'syslog_pri')}>`,
    use('CISCOTIMESTAMP', 'timestamp'),
    maybe(' ', use('SYSLOGHOST', 'sysloghost')),
    ` ?: %${use('CISCOTAG', 'ciscotag')}:`,
  ].join(''),
}

export const SYSLOG: Patterns = { ...BSD, ...IETF, ...PROGRAMS }
