import { ADDRESSES } from './addresses.ts'
import { CISCO } from './cisco.ts'
import { JAVA } from './java.ts'
import { JUNIPER } from './juniper.ts'
import { MAIL } from './mail.ts'
import { SERVERS } from './servers.ts'
import { SYSLOG } from './syslog.ts'
import { TEXT } from './text.ts'
import { TIMES } from './times.ts'
import { WEB } from './web.ts'

/** The patterns that users of grok expect to find, under their usual names and with their usual fields. */
export const STANDARD_PATTERNS: ReadonlyMap<string, string> = new Map(
  [TEXT, ADDRESSES, TIMES, SYSLOG, WEB, JAVA, SERVERS, MAIL, CISCO, JUNIPER].flatMap(
    Object.entries<string>,
  ),
)
