import { endOfMatch, matchAt } from '../../../core/sticky.ts'
import { type Detector, WORD_START } from './detector.ts'
import { isValue, quotedEnd } from './keys.ts'

/** Between two items of a list of arguments: in JSON, in Python, or as auditd writes them. */
const NEXT_ITEM = String.raw`\\*["'](?:, ?| a\d{1,3}=)\\*["']`
const GAP = `(?: {1,8}|${NEXT_ITEM})`
const END_OF_NAME = String.raw`[\w-]{0,12}(?:\.exe)?\\*["']?(?=[ ,])`
/** The arguments before a flag, which end with the command. */
const OTHERS = String.raw`(?:(?![;|] |&&|["']\])(?:[^\n]|(?<=\\\r?)\n)){0,400}?(?<=[ "'])`
const WORD = String.raw`(?:"[^"\n]{1,128}"|[^\s"]{1,128})`
const USER = String.raw`\\*(["']?)[^\s:%/"']{0,128}`
const CURL_USER = `(?:-[a-zA-Z]{0,4}[uU]|--(?:proxy-)?user)(?:=|${GAP})?`
/** Many APIs take their key as the user, with no password or a stock one. */
const KEY_AS_USER = String.raw`\\*["']?(?=(?<value>[^\s:"'\\=]{8,256}):(?:[xX]|x-oauth-basic|api_token)?(?![^\s"'\\])(?!\\*["'][^\s,\]}]))`

/** Programs, and what stands right before the password among their arguments. */
const FLAGS: [programs: string, flag: string][] = [
  ['mysql mariadb', '-p'],
  ['curl', `${CURL_USER}(?:"[^\\s":]{1,128}"|${USER}):`],
  ['curl', CURL_USER + KEY_AS_USER],
  ['sshpass', `(?<=sshpass\\W{1,4})-p${GAP}?`],
  ['mongo psexec useradd usermod evil-winrm crackmapexec netexec', `-p${GAP}`],
  ['xfreerdp', '/p(?:th)?:'],
  ['openssl', `-[kK]${GAP}`],
  ['redis-cli', `-a${GAP}`],
  ['sqlcmd osql ipmitool mosquitto_ unzip', `-P${GAP}?`],
  ['ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd', `-w${GAP}?`],
  ['smbclient rpcclient', `(?:-U|--user=)${GAP}?${USER}%`],
  ['schtasks', `/[rR]?[pP]${GAP}`],
  ['snmpwalk snmpget snmpset snmpbulk', `-[cAX]${GAP}`],
  ['sqlplus expdp impdp', `${USER}(?<=\\w)/(?=[^\\s@/]{1,128}@)`],
]

/** Words, in any case, and all from their start to the password. */
const PHRASES: [anchors: string[], phrase: string][] = [
  [
    ['net use', 'net1 use', 'net.exe', 'net1.exe'],
    String.raw`net1?(?:\.exe)?\\*"? +(?:user +(?!/)${WORD}|use +(?:(?:[a-z]:|\*) +)?(?=["\\])${WORD}(?: +/${WORD}){0,4}) +(?![/|&>]|\d>)`,
  ],
  [
    ['docker login', 'podman login', 'registry login', 'az login', 'oc login'],
    String.raw`\w+ login${OTHERS}-p +`,
  ],
  [
    ['ConvertTo-SecureString'],
    String.raw`ConvertTo-SecureString(?:(?: +-\w+){0,3} +(?![-$(|])|\): name=\\*"String\\*"; value=)`,
  ],
  [
    ['identified by', 'identified with'],
    String.raw`identified (?:with \w+ )?by (?:password |values )?(?=\\*["']|(?<=user \S{1,128} identified by ))`,
  ],
  [
    ['7z a ', '7z x ', '7za a', '7za x', '7z.exe', '7za.exe', 'rar a', 'rar x', 'rar.exe'],
    String.raw`(?:7za?|rar)(?:\.exe)?\\*"? [ax](?= )${OTHERS}-h?p(?! )`,
  ],
  [['htpasswd -'], String.raw`htpasswd -\w{0,4}b\w{0,4}(?: -\w+){0,3} ${WORD} ${WORD} `],
  [['splunk ', 'splunk.exe'], String.raw`splunk(?:\.exe"?)?(?= [a-z])${OTHERS}-auth ${USER}:`],
  [
    ['ntlm:', 'rc4:', 'aes256:', 'hashes '],
    String.raw`(?:(?<=/)\w+:|(?<=-)hashes )(?=:?[\da-f]{32})`,
  ],
  [['echo '], String.raw`echo (?:-n )?(?=${WORD} ?\| ?(?:sudo -S|(?:sudo )?chpasswd|passwd ))`],
  [
    ['tacacs-server ', 'radius-server ', 'pre-shared-key '],
    String.raw`(?:\w+-server (?:host \S{1,64} )?key|pre-shared-key(?: local| remote| ascii-text)?) (?:[067] )?(?=\S{0,64}\d)(?!\d+\.)`,
  ],
  [['set password for'], String.raw`set password for \S{1,128} ?= ?(?:password\()?`],
  [['snmp-server community'], 'snmp-server community '],
  [['jdbc:oracle'], String.raw`jdbc:oracle:\w+:\w+\\?/(?=[^\s@]{1,128}@)`],
  [['AUTH PLAIN'], String.raw`AUTH PLAIN (?=[\w+/]{12})`],
]

const IN_SESSION = String.raw`(?<=(?:\bUSER |[Ff][Tt][Pp]|[Pp][Oo][Pp]3)[^]{0,160})`
const LAST_WORD = String.raw`(?![Tt]est|[\d.]+m?s\b)(?=[^\s"'\\/:=%]{4,128}(?<!\.[a-z]{2,3})(?:["'\r\n]|\\[rn"]|$))`
const STARTS_LINE = String.raw`(?<=(?:^|["'\n]|\\n|> |(?:[Cc]ommand|cmd):? )PASS )`
/** FTP's and POP3's command. Test runners and firewalls say `PASS` too, before a name or more words. */
const PASS = new RegExp(
  String.raw`${WORD_START}PASS (?![(<[])(?:${IN_SESSION}|${LAST_WORD}(?:${STARTS_LINE}|(?=\S{0,128}\d)))`,
  'y',
)

const IN_LIST = new RegExp(String.raw`(?<=${NEXT_ITEM}[^\s"']{0,160})`, 'y')
const BARE = /(?:[^\s"'\\]|\\(?![nrt"']|\\*["']))*/y
const ESCAPED_QUOTE = /\\+["']/y

/** `opener` is the quote that the argument was opened with before the password, as in `"ann:pw"`. */
function spanAt(text: string, start: number, opener: string | undefined): number[] {
  if (opener) return [start, quotedEnd(text, start, opener)]
  if (endOfMatch(ESCAPED_QUOTE, text, start) > 0) return []
  if (text[start] === '"' || text[start] === "'") {
    const isClosing = /[\s,\]}<]/.test(text[start + 1] ?? ' ')
    return isClosing ? [] : [start + 1, quotedEnd(text, start + 1, text[start])]
  }
  const word = matchAt(BARE, text, start)?.[0] ?? ''
  // In `user/password@database` the database stays.
  const length = text[start - 1] === '/' ? word.lastIndexOf('@') : word.search(/;?$|<\//)
  return word[0] === '-' && text[start - 1] === ' ' ? [] : [start, start + length]
}

function detector(anchors: string[], lead: RegExp): Detector {
  return {
    kind: 'secret',
    anchors,
    read(text, at, findings) {
      const match = matchAt(lead, text, at)
      if (!match) return
      const from = lead.lastIndex
      findings.suspect(at)
      const value = match.groups?.value
      const [start, end] = value ? [from, from + value.length] : spanAt(text, from, match[1])
      if (!(end > start && isValue(text.slice(start, end)))) return
      findings.add('secret', start, end, endOfMatch(IN_LIST, text, from) > 0 ? 'item' : 'label')
    },
  }
}

/** Windows spells programs in any case, but the case of a flag matters. */
const inAnyCase = (name: string): string =>
  name.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`)

/** Passwords that only their place in a command gives away. */
export const COMMANDS = [
  ...FLAGS.map(([programs, flag]) => {
    const names = programs.split(' ')
    const name = `${WORD_START}(?:${names.map(inAnyCase).join('|')})${END_OF_NAME}`
    return detector(names, new RegExp(name + OTHERS + flag, 'y'))
  }),
  ...PHRASES.map(([anchors, phrase]) => detector(anchors, new RegExp(WORD_START + phrase, 'iy'))),
  detector(['PASS '], PASS),
]
