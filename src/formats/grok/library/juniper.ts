import { either, maybe, type Patterns, spaced, template, use } from './notation.ts'

const flow = (prefix: string) =>
  ['src', 'dst']
    .map((side) => `${use('IP', `${prefix}${side}-ip`)}/${use('INT', `${prefix}${side}-port`)}`)
    .join('->')

const EVENT = template`<event:RT_FLOW_EVENT>:`
const SERVICE = template`${flow('')} <service>`
const POLICY = template`<policy-name> <from-zone> <to-zone:NOTSPACE>`
const SESSION = template`${SERVICE} ${flow('nat-')} <src-nat-rule-name> <dst-nat-rule-name> <protocol-id:INT> ${POLICY} <session-id:INT>`
const PACKETS = '\\d+'

/** The sessions of Junos, in its unstructured form, and those of ScreenOS. */
export const JUNIPER: Patterns = {
  RT_FLOW_EVENT: `RT_FLOW_SESSION_${either('CLOSE', 'CREATE', 'DENY')}`,
  RT_FLOW1: template`${EVENT} <close-reason>: ${SESSION} ${PACKETS}(<sent>) ${PACKETS}(<received>) <elapsed-time:INT>`,
  RT_FLOW2: template`${EVENT} session created ${SESSION}`,
  RT_FLOW3: template`${EVENT} session denied ${SERVICE} <protocol-id:INT>(${'\\d+'}) ${POLICY}`,
  NETSCREENSESSIONLOG: spaced(
    template`<date:SYSLOGTIMESTAMP> <device:IPORHOST> ${use('IPORHOST')}: NetScreen`,
    template`device_id=<device_id:WORD>${use('DATA')}: start_time=<start_time:QS>`,
    template`duration=<duration:INT> policy_id=<policy_id:INT> service=<service> proto=<proto:INT>`,
    template`src zone=<src_zone> dst zone=<dst_zone> action=<action> sent=<sent:INT> rcvd=<rcvd:INT>`,
    template`src=<src_ip> dst=<dst_ip> src_port=<src_port> dst_port=<dst_port>`,
    template`src-xlated ip=<src_xlated_ip> port=<src_xlated_port>`,
    template`dst-xlated ip=<dst_xlated_ip> port=<dst_xlated_port>`,
    template`session_id=<session_id:INT>${maybe(template` reason=<reason:GREEDYDATA>`)}`,
  ),
}
