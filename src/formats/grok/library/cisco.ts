import { either, eitherInitial, maybe, type Patterns, template, use } from './notation.ts'

// The messages of the ASA, by their numbers in Cisco's "Syslog Messages" guide.

const ACTION = use('CISCO_ACTION', 'action')
const DIRECTION = use('CISCO_DIRECTION', 'direction')
const REASON = use('CISCO_REASON', 'reason')

const address = (side: string) => use('IPORHOST', `${side}_ip`)
const port = (side: string) => use('INT', `${side}_port`)
const socket = (side: string) => `${address(side)}/${port(side)}`
const behind = (side: string) => `(?<${side}_interface>[^:\\n]+):`
const endpoint = (side: string) => behind(side) + socket(side)
/** The identity firewall adds who has an address. */
const owner = (field: string) => maybe(`\\(${use('DATA', field)}\\)`)
const owned = (side: string, place: string) => place + owner(`${side}_fwuser`)
const hostOf = (side: string) => owned(side, behind(side) + address(side))
const portIfAny = (side: string) =>
  owned(side, behind(side) + address(side) + maybe('/', port(side)))
const bothSides = (part: (side: string) => string) => [part('src'), part('dst')]

const [FROM, TO] = bothSides(socket)
const [FROM_ENDPOINT, TO_ENDPOINT] = bothSides(endpoint)
const ON_INTERFACE = template`on interface <interface:NOTSPACE>`
const ICMP = template`${'\\(?'}type <icmp_type>, code <icmp_code>${'[),]'}`
const HASHES = template`[<hashcode1>, <hashcode2>]`
const USER = maybe(template` (<user>)`)

const WORDS: Patterns = {
  CISCO_ACTION: either(
    ...'Built Teardown Dropping Deny Denied'.split(' '),
    ...'created deleted discarded est-allowed permitted requested'.split(' '),
    `denied${maybe(' by ACL')}`,
  ),
  CISCO_DIRECTION: either(...['inbound', 'outbound'].map(eitherInitial)),
  CISCO_INTERVAL: either('first hit', '\\d+-second interval'),
  CISCO_REASON: '\\b\\w[-\\w]*(?: \\w[-\\w]*)*',
  CISCO_XLATE_TYPE: either('dynamic', 'static'),
}

const unit = (message: string) => template`(${either('Primary', 'Secondary')}) ${message}`
const LINK = template`${eitherInitial('interface')} <interface_name:GREEDYDATA>`

const FAILOVER: Patterns = {
  104001: unit(template`Switching to ACTIVE - <switch_reason:GREEDYDATA>`),
  104002: unit(template`Switching to STANDBY - <switch_reason:GREEDYDATA>`),
  104003: unit('Switching to FAILED'),
  104004: unit('Switching to OK'),
  105003: unit(`Monitoring on ${LINK} waiting`),
  105004: unit(`Monitoring on ${LINK} normal`),
  105005: unit(`Lost Failover communications with mate on ${LINK}`),
  105008: unit(`Testing ${LINK}`),
  105009: unit(`Testing on ${LINK} ${either('Failed', 'Passed')}`),
}

const [HIT_FROM, HIT_TO] = bothSides((side) =>
  owned(side, `(?<${side}_interface>[^\\s/]+)/${address(side)}\\(${port(side)}\\)`),
)
const FOR_USER = maybe(` for user '?${use('DATA', 'src_fwuser')}'?`)
const LIST_HIT = template`access-list <policy_id:NOTSPACE> ${ACTION} <protocol>${FOR_USER} ${HIT_FROM} -> ${HIT_TO} hit-cnt <hit_count> <interval:CISCO_INTERVAL> ${HASHES}`
const FLAGS = template`flags <tcp_flags>${' +'}${ON_INTERFACE}`

const ACCESS: Patterns = {
  106001: template`${DIRECTION} <protocol> connection ${ACTION} from ${FROM} to ${TO} ${FLAGS}`,
  '106006_106007_106010': [
    template`${ACTION} ${DIRECTION} <protocol>`,
    either('from', 'src'),
    owned('src', FROM),
    either('to', 'dst'),
    owned('dst', TO),
    either(ON_INTERFACE, `due to ${REASON}`),
  ].join(' '),
  106014: template`${ACTION} ${DIRECTION} <protocol> src ${hostOf('src')} dst ${hostOf('dst')}${' ?'}${ICMP}`,
  106015: template`${ACTION} <protocol> (<policy_id>) from ${FROM} to ${TO} ${FLAGS}`,
  106021: template`${ACTION} <protocol> reverse path check from <src_ip> to <dst_ip> ${ON_INTERFACE}`,
  106023: [
    template`${ACTION} ${maybe('protocol ')}<protocol> src ${portIfAny('src')} dst ${portIfAny('dst')}`,
    maybe(' ', ICMP),
    template` by access-group ${'"?'}<policy_id>${'"?'} ${HASHES}`,
  ].join(''),
  106100: LIST_HIT,
  '106100_2_3': LIST_HIT,
  304001: template`${owned('src', use('IP', 'src_ip'))} Accessed URL <dst_ip:IP>:<dst_url:GREEDYDATA>`,
  '313001_313004_313008': template`${ACTION} <protocol> type=<icmp_type>, code=<icmp_code> from <src_ip> ${ON_INTERFACE}${maybe(template` to <dst_ip>`)}`,
  313005: [
    template`${REASON} for <protocol> error message: <err_protocol> src ${hostOf('err_src')}`,
    template`dst ${hostOf('err_dst')} (type <err_icmp_type>, code <err_icmp_code>)`,
    template`on <interface> interface.${' +'}Original IP payload: <orig_protocol>`,
    `src ${owned('orig_src', socket('orig_src'))} dst ${owned('orig_dst', socket('orig_dst'))}`,
  ].join(' '),
  '710001_710002_710003_710005_710006': template`<protocol> ${either('access', 'request')} ${ACTION} from ${FROM} to ${TO_ENDPOINT}`,
}

const [MAPPED_FROM, MAPPED_TO] = bothSides((side) =>
  owned(side, endpoint(side) + maybe(template` (${socket(`${side}_mapped`)})`)),
)
const CONNECTION = template`${ACTION} ${maybe(DIRECTION, ' ')}<protocol> connection`

const CONNECTIONS: Patterns = {
  110002: template`${REASON} for <protocol> from ${FROM_ENDPOINT} to ${TO}`,
  302010: template`<connection_count> in use, <connection_count_max:INT> most used`,
  '302013_302014_302015_302016': [
    template`${CONNECTION} <connection_id:INT> for ${MAPPED_FROM}${maybe(' \\(\\S+\\)')} to ${MAPPED_TO}`,
    // A connection may last for more than a day.
    maybe(template` duration ${'(?<duration>[\\d:]+)'} bytes <bytes>`),
    maybe(' ', REASON),
    USER,
  ].join(''),
  '302020_302021': [
    template`${CONNECTION} for faddr <dst_ip>/<icmp_seq_num:INT>${owner('fwuser')}`,
    template`gaddr <src_xlated_ip>/<icmp_code_xlated:INT> laddr <src_ip>/<icmp_code>${USER}`,
  ].join(' '),
  305011: template`${ACTION} <xlate_type:CISCO_XLATE_TYPE> <protocol> translation from ${portIfAny('src')} to ${endpoint('src_xlated')}`,
  321001: template`Resource '<resource_name>' limit of <resource_limit:INT> reached for system`,
  419001: template`${ACTION} <protocol> packet from ${FROM_ENDPOINT} to ${TO_ENDPOINT}, reason: <reason:GREEDYDATA>`,
  419002: template`${REASON} from ${FROM_ENDPOINT} to ${TO_ENDPOINT} with different initial sequence number`,
  500004: template`${REASON} for protocol=<protocol>, from ${FROM} to ${TO}`,
  733100: [
    template`[${' *'}<drop_type>${' *'}] drop <drop_rate_id> exceeded.`,
    template`Current burst rate is <drop_rate_current_burst:INT> per second,`,
    template`max configured rate is <drop_rate_max_burst:INT>;`,
    template`Current average rate is <drop_rate_current_avg:INT> per second,`,
    template`max configured rate is <drop_rate_max_avg:INT>; Cumulative total count is <drop_total_count>`,
  ].join(' '),
}

const behindNat = (end: string, field: string) =>
  [end, 'end', use('DATA', field), 'behind a NAT device'].join('\\s+')

const VPN: Patterns = {
  402117: template`<protocol>: Received a non-IP${'[Ss]'}ec packet (protocol= <orig_protocol>) from <src_ip> to <dst_ip:IP>`,
  402119: template`<protocol>: Received an <orig_protocol> packet (SPI= <spi>, sequence number= <seq_num>) from <src_ip> (user= <user>) to <dst_ip> that failed anti-replay checking`,
  '602303_602304': template`<protocol>: An ${DIRECTION} <tunnel_type> SA (SPI= <spi>) between <src_ip> and <dst_ip> (user= <user>) has been ${ACTION}`,
  713172: [
    template`Group = <group>, IP = <src_ip>, Automatic NAT Detection Status:`,
    behindNat('Remote', 'is_remote_natted'),
    behindNat('This', 'is_local_natted'),
  ].join('\\s+'),
}

const MESSAGES = Object.entries({ ...FAILOVER, ...ACCESS, ...CONNECTIONS, ...VPN })

export const CISCO: Patterns = {
  ...WORDS,
  ...Object.fromEntries(MESSAGES.map(([numbers, pattern]) => [`CISCOFW${numbers}`, pattern])),
}
