import { encodeText, isAscii } from '../../../core/bytes.ts'
import { remember } from '../../../core/remember.ts'
import { endOfMatch, matchAt } from '../../../core/sticky.ts'
import { isNoun, isWording } from '../patterns/vocabulary.ts'
import type { Detector, Findings } from './detector.ts'
import { readRandom } from './random.ts'

/** What a key ends in. A space stands for any separator, or none. */
const NAMES = [
  ...['password', 'passwd', 'pwd', 'pass', 'passphrase', 'passcode', 'secret', 'token'],
  ...['authorization', 'cookie', 'credential', 'credentials', 'cvv', 'cvc', 'amz signature'],
  ...['goog signature', 'client assertion', 'jsessionid', 'phpsessid', 'passwords', 'api keys'],
  ...['pw', 'rootpw', 'bindpw', 'psk', 'otp', 'totp', 'pin code', 'saml response', 'code verifier'],
  ...['secrets', 'cookies', 'credential key', 'credentials key'],
  ...['otp', 'mfa', 'security'].map((word) => `${word} code`),
  ...['pin', 'passwort', 'kennwort', 'contraseña', 'contrasena', 'senha', 'mot de passe', 'parola'],
  ...['wachtwoord', 'lösenord', 'losenord', 'passord', 'adgangskode', 'salasana', 'hasło', 'haslo'],
  ...[
    'heslo',
    'jelszó',
    'jelszo',
    'şifre',
    'sifre',
    'пароль',
    '密码',
    '密碼',
    'パスワード',
    '비밀번호',
  ],
  ...['api', 'access', 'secret', 'private', 'account', 'client', 'auth', 'encryption', 'signing']
    .concat('master', 'shared', 'license', 'subscription', 'app', 'application', 'consumer')
    .map((word) => `${word} key`),
]
const SUFFIX = String.raw`(?:_?\d{1,2}|[_.-]?(?:hash|value|confirm(?:ation)?|repeat|again|current|encrypted|new|old|plain|text|string|digest|data|base|b(?:ase)?64|prod|staging|dev))?`
/** Names that only end like those of secrets. */
const HARMLESS =
  /(?:(?:next|page|paging|continuation|sequence|client|request|idempotency|sync|elevat(?:ed|ion)|cancellation|unexpected|publickey).?token|(?:by|com|sur|over|tres|first|second|last|single|multi).?pass|[/(]passwd|(?:ch|no)passwd|--- pass|(?<!root|bind)(?<=[a-z\d+/])pw|bootp|\bspin|\b[dr]esenha)$/i
/** These are also ordinary words, and may hold an object that is no secret. */
const ORDINARY = /(?:token|authorization|cookie|credentials?|pass|passwd|pin)$/i
/** Chips and certificates have pins too. */
const PIN_KEY = /pin(?:_?\d{1,2})?\]?$/i
const PIN = /^(?!gpio)(?=\D*\d)[a-z\d]{4,16}$/i
/** A word after one of these tells how its check went. */
const CODE_KEY = /(?:otp|mfa|security).?code$/i
/** Logs also count these, and list their names and folders. */
const PLURAL_KEY = /(?:secrets|cookies)\]?$/i
/** A value that is passed over is read again for each key in it, so a longer one is redacted. */
const LONGEST_LISTING = 1024
const PAIRS_OR_CODE = /=.|["']: ?["']|^(?=.*\d)(?=.*[a-z])[^\s/:]{6,}$/i
const NO_VALUE =
  /^(?:true|false|null|nil|none|yes|no|undefined|[(<](?:null|nil|none|empty)[)>]|n\/a|[-[{?]|%s|\$\{\w+\}?|\$\([a-z]+|\$env:\w+|HIDDEN_DUE_TO_SECURITY_REASONS|\{\{|\$\w*(?:_PASS|PASSWORD|TOKEN|SECRET|_KEY)|\*+|X+|[[<]?(?:REDACTED\w*|[Rr]edacted|FILTERED|[Hh]idden)[\]>]?|\s*)$/i
/** What PowerShell makes or names a credential with, which detections look for. */
const POWERSHELL =
  /^(?:New-Object|Get-Credential|Get-Content|Read-Host|ConvertTo-SecureString|\$cred(?:ential)?s?\.?|System\.[\w.]+\.(?:PSCredential|SecureString)|\[(?:System|Net|Microsoft)\.[\w.]+(?:\][\w:$(]*)?)$/i

const COLOUR = String.raw`(?:\x1b\[[\d;]{0,16}m){0,3}`
const CLOSER = String.raw`(?:["'\x60]{1,2}\]?|\]|(?<=\(\w{1,16})\)(?==))?${COLOUR}`
const ASSIGNS = String.raw`(?:\.{2,48})?[ \t\xa0]{0,48}(?:[=-]>|：|:=|=(?!=)|:(?!:)|::(?= ))${COLOUR}`
/** After `key=` a space means an empty value, if another pair follows. */
const SEPARATOR = new RegExp(
  String.raw`${CLOSER}${ASSIGNS}(?:\s{0,32}(?=["'])|(?!(?<==)[ \t]+[\w.-]{1,64}=(?![=\s]|$))[ \t]{0,32}(?:[|>]-?\r?\n +)?${COLOUR})`,
  'y',
)
const IN_PROSE =
  /(?<= (?:token|authorization|cookie|credentials?|pass)) (?!(?:is )?[\w+/-]{20})\w/iy
const BEFORE_RANDOM = /(?: (?:is|was|provided|used):?)? ["']?/y
/** The name of a resource, whose parts have colons between them. */
const IN_ARN = /(?<=arn:aws[\w:/*-]{1,128}):/y
const TWO_WORDS = /: ([A-Za-z]+) ([a-z]+)\b/y
const MAY_HAVE_VALUE =
  /(?:\\[nrt]|[\\"'`\]\s])*(?:[:=>]|,(?:\\[nrt]|[\\"'\s])*value)|\s?\\+(?:[nrt']|"(?![,}\]]))|<\\+\/|[^\0-~]/iy
/** In JSON, a flag of a command or a `name`, whose value is another string. */
const MAY_NAME_VALUE =
  /(?<=(?:"-|\[\\*"|(?:name|key|header|field)[\\":\s]{3,16})[\w.-]{0,64})\\*"/iy
const STRING_PREFIX = /(?:[bur]|string\(\d+\) )(?=["'][^\s,;)\]}>])/y
const CLOSING_QUOTES: Record<string, string> = { '"': '"', "'": "'", '`': '`', '“': '”' }
const AS_ARGUMENT =
  /(?<=(?:^|[^\w-]|\\[nrt])--?[\w-]{1,40}) +(?!-)|(?<=password|[{ ]:[\w-]{1,40}) +(?='|"[^\s",}\]])/iy
const AS_ELEMENT =
  /(?:(?<=<[\w:.-]{1,64})(?: [^<>]{0,256})?|["']|(?<=(?:[Nn]ame|[Kk]ey)=["'][\w:.-]{1,64})["'] [^<>]{0,256}|<\/(?:name|key)>\s{0,64}<(?:value|string))(?<!\/)>(?:\s{0,64}<value>)?/y
const AS_ATTRIBUTE =
  /["'](?:[,;]|(?<=<\w[^<>]{0,256})[^<>]{0,256}? )? {0,2}["']?value["']? ?[=:] ?(?=["'])|"?\r?\n {0,32}value: |"\r\n\r\n(?!--)|";s:\d+:|, ?(?:parameter)?value=|(?:(?<=\(["'][\w.-]{1,64})["'], ?|(?<=set\w{1,32})\()(?=["'][^"'\n]{1,256}["']\))/iy
/** With only a space between, as in prose and the settings of devices, a value must look like a secret. */
const AS_NEXT_WORD =
  /(?:(?<=password|passphrase|_key)(?: is:?| was|(?: is generated)? for \S{1,64}:)?[ \t]|(?<=password|passwd|secret) (?:[05-9]|ENC) )(?=\S{0,64}\d)(?=\S{0,64}[a-z])(?![-/([{<'"]|[\w.-]{1,64}=|\d+[a-z]+\b)(?=\S{6})/iy
/** In a connection string, a value may have spaces, or stand in braces. */
const IN_CONNECTION = /(?<=; ?\w{1,16}=)(?:\{(?:[^}\n]|\}\}){1,128}\}|[^;\n"'=]{1,128}(?=;))/y
/** FortiGate lists changes as `name[old->new]`. Elsewhere, a word or a short number in brackets is an index. */
const IN_BRACKETS =
  /\[(?<=(?:^|[[\]"=])[\w-]{1,64}\[)(?:(?<=psksecret\[)|(?![a-z_]*\]|\d{1,7}\]|[$\\"']))([^\]\n]{1,4096})\](?=[\w\]"\\]|$)/diy
const DIRECTORY = /=\/(?:home|root|tmp|var|usr|opt|srv|app|Users)\b/y
const ELEMENT_TEXT = /\s*<!\[CDATA\[(.*?)(?:\]\]>|$)|[^<]*/dsy
const ESCAPED_QUOTE = /\\+["']|%2[27]|&(?:quot|apos|#3[49]);/y
const SCHEME =
  /\[?(?:Bearer|Basic|Splunk|Token|Digest|Negotiate|NTLM|ApiKey|SSWS|AWS4-[\w-]{1,24})[ +]/iy
/** Anyone may coin a scheme. What follows it is long, unlike a word, or is one of its own parameters. */
const ANY_SCHEME =
  /(?<=authorization\W{1,4})\[?([a-z][a-z\d-]{1,23}) (?=(?!\d{4}-\d\d-)[\w+/.:~-]{16}|(?:oauth_\w+|token|realm|id|apikey)=)/iy
/** A value without quotes ends at a space, or at a mark that the next pair or the enclosing text explains. */
const BARE_END = /[\s\x1b]|[&;,|](?=[\w.[\]%/@-]{1,128}\\?=|["'\s]|$)|["'][,;)\]}>]|<\/|$/g
const QUOTED_PARAMETER = /[\w.-]{1,64}="[^"\s,][^"\n]{0,1024}"/y
const NEXT_PARAMETER = /[;,] ?[\w.-]{1,64}=(?:"[^"]{0,1024}"|[^\s;,"']*)/y
/** Keys whose values people choose, and so may have spaces. */
const CHOSEN = /(?:pass(?:word|wd|phrase)|pwd)$/i
const NEXT_WORD = / ([\p{L}\p{N}][^\s=:"'&;,|<>()[\]{}\\]{0,63})(?![^\s"'&;,|)\]}\\])/uy
const NEXT_PAIR = /(?:[&;,|] ?| )[\w.-]{1,64}=/y
const MOST_WORDS = 24
/** CEF names a custom field in another, as in `cs1Label=password cs1=...`. */
const CUSTOM = String.raw`(?:c[sn]|(?:flex|deviceCustom)(?:String|Number))\d`
const CUSTOM_KEY = new RegExp(`^${CUSTOM}$`)
const AS_LABEL = new RegExp(
  String.raw`(?=[\\"]|\s+[\w.]{1,64}=|\s*$)(?<=(${CUSTOM})Label[\\"=: ]{1,32}[^="]{1,48})`,
  'y',
)
const FARTHEST_LABELLED = 4096
const CUSTOM_END = /\s[\w.]{1,64}=|[\r\n]|$/g
const OBJECT = /\{\s?["']/y
const LIST = /[[{]\s?["'][^\]}\n]*/y

/** Where a quoted value ends. One whose quote is never closed was cut, and runs to the end of its line. */
export function quotedEnd(text: string, start: number, quote: string): number {
  for (let at = start; at < text.length; at++) {
    if (text[at] === '\\') at++
    else if (text.startsWith(quote, at)) {
      if (at === start || !text.startsWith(quote, at + quote.length)) return at
      at += 2 * quote.length - 1
    }
  }
  const lineEnd = text.indexOf('\n', start)
  return lineEnd < 0 ? text.length : lineEnd
}

function bareEnd(text: string, start: number, hasParameters: boolean): number {
  let end = (matchAt(BARE_END, text, start) as RegExpExecArray).index
  if (hasParameters) end = Math.max(end, endOfMatch(QUOTED_PARAMETER, text, start))
  while (hasParameters && matchAt(NEXT_PARAMETER, text, end)) end = NEXT_PARAMETER.lastIndex
  while (!hasParameters && end > start && `"')]}`.includes(text[end - 1])) end--
  return end
}

const isProse = (word: string): boolean => isWording(word.toLowerCase().replace(/[.!?]+$/, ''))

/**
 * Where a password of several words ends, whose first is from `start` to `end`: before the next pair,
 * or at the end of its line or of the enclosing text. Words that a program would say end it sooner.
 */
function phraseEnd(text: string, start: number, end: number): number {
  const isWord = /^\p{L}+$/u.test(text.slice(start, end))
  let at = end
  let hasOwnWord = false
  for (let words = 0; words < MOST_WORDS; words++) {
    const word = matchAt(NEXT_WORD, text, at)?.[1]
    if (!word || (!hasOwnWord && isProse(word))) break
    if (isProse(word) && !isWord) return end
    if (isProse(word)) return at
    hasOwnWord ||= !isNoun(word.toLowerCase())
    at += word.length + 1
  }
  // After a first word such as `hunter2`, what follows is more often the line's own.
  return hasOwnWord && (isWord || matchAt(NEXT_PAIR, text, at)) ? at : end
}

/** The span of the value at `start`, of a key that ends at `nameEnd`. */
function valueAt(text: string, start: number, name: string, nameEnd: number): number[] {
  start = Math.max(start, endOfMatch(STRING_PREFIX, text, start))
  const closer = CLOSING_QUOTES[text[start]]
  if (closer) {
    // CSV doubles the quotes of the text in a cell.
    const isDoubled = text.startsWith('""', start) && /[^\s",;}]/.test(text[start + 2] ?? ' ')
    const quote = isDoubled ? '""' : closer
    return [start + quote.length, quotedEnd(text, start + quote.length, quote)]
  }
  // It is found once the escapes are undone.
  if (matchAt(ESCAPED_QUOTE, text, start)) return []
  const isOrdinary = ORDINARY.test(name)
  if (isOrdinary && matchAt(OBJECT, text, start)) return []
  if (matchAt(LIST, text, start)) return [start + 1, LIST.lastIndex]
  const from = Math.max(start, endOfMatch(SCHEME, text, start))
  const isHeader = text[nameEnd] === ':' && /(?:cookies?|authorization)$/i.test(name)
  // The first word goes too, as it may be the secret itself.
  const scheme = from === start && matchAt(ANY_SCHEME, text, start)?.[1]
  if (scheme && !isWording(scheme)) return [start, bareEnd(text, ANY_SCHEME.lastIndex, isHeader)]
  const end = Math.max(bareEnd(text, from, isHeader), endOfMatch(IN_CONNECTION, text, from))
  const word = end - from < 32 ? text.slice(from, end).toLowerCase() : ''
  const isSaid = isOrdinary && text[nameEnd] !== '=' && (isWording(word) || word === 'password')
  const isCount = isOrdinary && /^\d{1,3}$/.test(word)
  return isSaid || isCount ? [] : [from, end]
}

/** The span of the value of CEF's custom field, which may stand before or after its label at `near`. */
function customSpan(text: string, key: string, near: number): number[] {
  const from = Math.max(0, near - FARTHEST_LABELLED)
  const around = text.slice(from, near + FARTHEST_LABELLED)
  const line = around.lastIndexOf('\n', near - from - 1) + 1
  const at = around.indexOf(`${key}=`, line)
  if (at < 0) return []
  const start = from + at + key.length + 1
  if (text[start] === '"') return [start + 1, quotedEnd(text, start + 1, '"')]
  return [start, (matchAt(CUSTOM_END, text, start) as RegExpExecArray).index]
}

function spanAfter(text: string, name: string, nameEnd: number): number[] {
  for (const regex of [SEPARATOR, AS_ATTRIBUTE, AS_ARGUMENT, AS_NEXT_WORD]) {
    if (matchAt(regex, text, nameEnd)) return valueAt(text, regex.lastIndex, name, nameEnd)
  }
  if (!matchAt(AS_ELEMENT, text, nameEnd))
    return matchAt(IN_BRACKETS, text, nameEnd)?.indices?.[1] ?? []
  const { indices } = matchAt(ELEMENT_TEXT, text, AS_ELEMENT.lastIndex) as RegExpExecArray
  return indices?.[1] ?? indices?.[0] ?? []
}

/** Whether a sentence only ends in the name, as in `failed to reset password: user not found`. */
function isSentence(text: string, name: string, nameEnd: number): boolean {
  const [, first, second] = (/ [a-z]+$/.test(name) && matchAt(TWO_WORDS, text, nameEnd)) || []
  return first !== undefined && (isProse(first) || isNoun(first)) && isProse(second)
}

/** The last words of keys that tell about a secret, in an object that is named after it. */
const DESCRIBES =
  /(?:^|[_.-])(?:id|name|type|status|date|time|at|arn|mode|email)$|(?:Id|ID|Name|Type|Status|Date|Time|At|Arn|Mode|Email)$/
/** These tell about a cookie or a stored secret, but under `passwords` they name one. */
const PLACES = /(?:^|[_.-])(?:namespace|expires|domain|path)$|From$/

const isDescription = remember((key) => DESCRIBES.test(key) && !/session.?id$/i.test(key))

export const describes = (key: string, container: string): boolean =>
  isDescription(key) || (PLURAL_KEY.test(container) && PLACES.test(key))

/** Whether a value is more than a word for having none, or a mask. */
export function isValue(text: string, key = ''): boolean {
  const mayList = text.length <= LONGEST_LISTING && PLURAL_KEY.test(key)
  if (mayList && !PAIRS_OR_CODE.test(text)) return false
  if (text.length > 64) return true
  if (CODE_KEY.test(key)) return /\d/.test(text) && !NO_VALUE.test(text)
  return PIN_KEY.test(key) ? PIN.test(text) : !NO_VALUE.test(text) && !POWERSHELL.test(text)
}

export const isCustomKey = remember((key) => CUSTOM_KEY.test(key))

const isWide = (text: string): boolean => /[\u0100-\uffff]/.test(text)

/** Events are screened as UTF-8, and anchors ignore only the case of ASCII. */
function formsOf(name: string): string[] {
  if (isAscii(name)) return [name]
  const lower = name.toLowerCase()
  const cases = [lower, lower[0].toUpperCase() + lower.slice(1), name.toUpperCase()]
  return [...new Set([...cases, ...cases.map(encodeText)])]
}

const patternOf = (name: string): string => name.split(' ').map(RegExp.escape).join('[_. -]?')

const keyEndingIn = (patterns: string[]): RegExp =>
  new RegExp(`(?:${patterns.join('|') || '(?!)'})${SUFFIX}\\]?$`, 'i')

/** The keys whose values are secrets, and the many ways in which text gives a key its value. */
export class SecretKeys implements Detector {
  readonly kind = 'secret'
  readonly anchors: string[]
  /** Whether a key's value is a secret. */
  readonly has: (key: string) => boolean
  /** As `isValue`, but a key that the config names is trusted, whatever it ends in. */
  readonly hasValue: (key: string, text: string) => boolean
  /** For the names that start with a character, so that a false alarm doesn't try them all. */
  readonly #namesFrom: (first: string) => RegExp
  readonly #wideNames: RegExp

  constructor(own: readonly string[]) {
    const ownNames = own.flatMap((name) => formsOf(name.replace(/[_.-]/g, ' ')))
    // The longest come first, or `secret.key` would be read as `secret`.
    const names = [...NAMES.flatMap(formsOf), ...ownNames].sort(
      (one, other) => other.length - one.length,
    )
    const spellings = names
      .filter((name) => !isWide(name))
      .flatMap((name) => ['', '_', '-'].map((gap) => name.replaceAll(' ', gap)))
    const words = names.map(patternOf)
    const asKey = keyEndingIn(words)
    const asOwnKey = keyEndingIn(ownNames.map(patternOf))
    // A name that starts with another is found by that one's anchor.
    this.anchors = [...new Set(spellings)]
      .filter(
        (name) => !spellings.some((other) => other[2] && other !== name && name.startsWith(other)),
      )
      .flatMap((name) => (name[2] ? name : [`${name}=`, `${name}"`, `${name}\\`]))
    this.has = remember((key) => asKey.test(key) && !HARMLESS.test(key))
    this.hasValue = (key, text) => isValue(text, asOwnKey.test(key) ? '' : key)
    this.#wideNames = new RegExp(words.filter((_, at) => isWide(names[at])).join('|'), 'gi')
    this.#namesFrom = remember((first) => {
      const own = words.filter((_, at) => names[at][0].toLowerCase() === first.toLowerCase())
      return new RegExp(`(?:${own.join('|') || '(?!)'})${SUFFIX}(?![\\w-])`, 'iy')
    })
  }

  /** Whether all that an object under the key holds is secret. */
  hasAll(key: string): boolean {
    return this.has(key) && !ORDINARY.test(key)
  }

  /** Anchors see one byte of each character, so names beyond Latin-1 are sought apart. */
  findWide(text: string, findings: Findings): void {
    const names = this.#wideNames
    for (let match = matchAt(names, text, 0); match; match = names.exec(text))
      if (!findings.isCovered(match.index)) this.read(text, match.index, findings)
  }

  read(text: string, at: number, findings: Findings): void {
    const nameEnd = endOfMatch(this.#namesFrom(text[at]), text, at)
    if (nameEnd < 0 || endOfMatch(IN_PROSE, text, nameEnd) > 0) return
    const name = text.slice(Math.max(0, at - 16), nameEnd)
    const isDirectory = name.endsWith('PWD')
      ? text.startsWith('=/', nameEnd)
      : name.endsWith('pwd') && matchAt(DIRECTORY, text, nameEnd)
    if (isDirectory || HARMLESS.test(name) || matchAt(IN_ARN, text, nameEnd)) return
    const custom = matchAt(AS_LABEL, text, nameEnd)?.[1]
    if (custom || matchAt(MAY_HAVE_VALUE, text, nameEnd) || matchAt(MAY_NAME_VALUE, text, nameEnd))
      findings.suspect(at)
    const [start, end] = custom ? customSpan(text, custom, nameEnd) : spanAfter(text, name, nameEnd)
    if (start === undefined) readRandom(BEFORE_RANDOM, text, nameEnd, findings)
    if (!(end > start && this.hasValue(name, text.slice(start, end)))) return
    if (isSentence(text, name, nameEnd)) return
    const isBare = /^ ?[=:] ?$/.test(text.slice(nameEnd, start)) && CHOSEN.test(name)
    const last = isBare ? phraseEnd(text, start, end) : end
    findings.add('secret', start, last, last > end ? 'phrase' : 'label')
  }
}
