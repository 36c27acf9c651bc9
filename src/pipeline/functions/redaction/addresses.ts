import { endOfMatch, matchAt } from '../../../core/sticky.ts'
import { newAddress, readAddress } from '../../../formats/ip.ts'
import type { Findings } from './detector.ts'

// Scripts without spaces are kept apart from the others, so that an address ends where a sentence goes on.
const LETTER = String.raw`A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u058f`
const WIDE = String.raw`(?:(?![\0-\u058f])[\p{L}\p{M}])`
/** Entra ID names a guest by the guest's own address, and then `#EXT#`. */
const LOCAL_PART = new RegExp(
  String.raw`(?<=([${LETTER}\d_][${LETTER}\d_.+'-]{0,63}(?:#EXT#|#ext#)?|${WIDE}{1,32}))`,
  'uy',
)
const LABEL = String.raw`(?:[${LETTER}\d-]{1,63}|${WIDE}{1,32})`
const DOMAIN = new RegExp(
  String.raw`@(?:${LABEL}\.){1,8}(?:xn--[a-z\d-]{2,59}|[${LETTER}]{2,24}|${WIDE}{2,8})`,
  'uy',
)
/** Units of systemd, scaled images, versions of packages, SSH's algorithms and Git's remotes. */
const LOOKALIKE =
  /@\dx\.[a-z]+$|@\d+\.\d+\.\d+\.[a-z]+$|\.(?:service|socket|timer|slice|scope|mount)$|-.*@(?:openssh\.com|libssh\.org)$|^git@/
const CODED_START = /(?<=%)[\da-f]{2}|(?<=\\)(?:u[\da-f]{4}|x[\da-f]{2})/iy
/** The first `@` may be a part of the password, so this looks back from each. */
const URL_PASSWORD =
  /(?<=:\/\/[^\s/:"'<>[]{0,128}:([^\s/"<>]{1,256}|(?!\d*[/?#\\]|[${%])[^\s"<>@,|]{1,64}))@/y
/** With no password, the user is a key. */
const URL_KEY = /(?<=:\/\/([^\s/:"'<>@]{8,256}:))@/y
/** Go's MySQL driver has no scheme. */
const DSN_PASSWORD = /(?<=(?<![\w:])\w{1,64}:([^\s"']{1,128}?))@(?:tcp|unix)\(/y
/** Labels of the ids of mails, which only look like addresses. */
const MESSAGE_ID = /(?:(?:message|msg)[_ -]?id|in-reply-to)[\\"':= <]{0,8}$/i
const MAY_END_NAME = /[^\s"({[,]@[\w[%\\&\x80-\uffff]/y

const REALM = /@[A-Z\d.-]+$/
const PRIVATE_REALM = /\.(?:LOCAL|LOCALDOMAIN|LAN|CORP|INTERNAL|PRIV)$/
const SERVICE = /(?:^|[\s"'=(<,])[A-Za-z]{2,16}\/$/
const KERBEROS =
  /krb|kerberos|kinit|kadmin|keytab|gss.?api|(?:AS|TGS).REQ|principal(?!.?(?:e?mail|name))|^TargetUserName$/i
const FARTHEST_WORD = 160

/**
 * Whether an address is the id of a mail or a Kerberos principal, by the text around it or its key.
 * People write addresses in capitals too, so a realm alone is not enough.
 */
export function isNoMailbox(address: string, before: string, after = ''): boolean {
  if (MESSAGE_ID.test(before.slice(-20))) return true
  if (!REALM.test(address)) return false
  return PRIVATE_REALM.test(address) || SERVICE.test(before) || KERBEROS.test(before + after)
}

function readEmail(text: string, at: number, findings: Findings): void {
  const end = endOfMatch(DOMAIN, text, at)
  const local = end > 0 && matchAt(LOCAL_PART, text, at)?.[1]
  if (!local) return
  const start = at - local.length
  // What starts inside an escape is found once that is undone.
  const written = text.slice(start, end)
  if (LOOKALIKE.test(written) || matchAt(CODED_START, text, start)) return
  const before = text.slice(Math.max(0, start - FARTHEST_WORD), start)
  if (!isNoMailbox(written, before, text.slice(end, end + 32))) findings.add('email', start, end)
}

/** Finds e-mail addresses, and the passwords in URLs. */
export function findAroundAts(text: string, findings: Findings): void {
  for (let at = text.indexOf('@', 1); at > 0; at = text.indexOf('@', at + 1)) {
    if (endOfMatch(MAY_END_NAME, text, at - 1) < 0) continue
    findings.suspect(at)
    const password = (matchAt(URL_PASSWORD, text, at) ??
      matchAt(DSN_PASSWORD, text, at) ??
      matchAt(URL_KEY, text, at))?.[1]
    if (password) findings.add('secret', at - password.length, at, 'label')
    else readEmail(text, at, findings)
  }
}

const IPV4 = String.raw`\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)`
const IP = new RegExp(
  String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]))(?:[\da-fA-F]{0,4}:){2,7}(?:${IPV4}|[\da-fA-F]{0,4}(?![A-Za-z\d]))|(?<!\d\.?)${IPV4}`,
  'g',
)
const address = newAddress()

export function findIps(text: string, findings: Findings): void {
  IP.lastIndex = 0
  for (let match = IP.exec(text); match; match = IP.exec(text)) {
    const ip = match[0].replace(/(?<!:):$/, '')
    // `Face::add` is code, and `Chrome/120.0.0.0` a version.
    const isVersion = /[A-Z][a-z]+\/$/.test(text.slice(Math.max(0, match.index - 12), match.index))
    const isIp = /\d/.test(ip) && !(isVersion && ip.endsWith('.0.0')) && readAddress(ip, address)
    if (isIp) findings.add('ip', match.index, match.index + ip.length)
    else IP.lastIndex = match.index + 1
  }
}
