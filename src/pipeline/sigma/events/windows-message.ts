import { decodeText } from '../../../core/bytes.ts'
import { remember } from '../../../core/remember.ts'
import type { Fields } from '../../../core/values.ts'
import type { EventRecord, LogRecord } from './record.ts'

/** The English labels that are not a field's name with spaces. The first are within a section. */
const NAMES = new Map(
  Object.entries({
    'Member/Security ID': 'MemberSid',
    'Member/Account Name': 'MemberName',
    'Service/Server': 'ObjectServer',
    'Service/Service Name': 'Service ServiceName',
    'Process Information/Name': 'ProcessName',
    'Object/DN': 'ObjectDN',
    'Object/Class': 'ObjectClass',
    'Attribute/Value': 'AttributeValue',
    'Target Server/Additional Information': 'TargetInfo',
    'Subject/Security ID': 'SubjectUserSid',
    'Subject/Account Name': 'SubjectUserName',
    'Subject/Account Domain': 'SubjectDomainName',
    'Subject/Logon ID': 'SubjectLogonId',
    'Security ID': 'TargetUserSid TargetSid',
    'Account Name': 'TargetUserName',
    'Logon Account': 'TargetUserName',
    'Group Name': 'TargetUserName',
    'Old Account Name': 'OldTargetUserName',
    'New Account Name': 'NewTargetUserName',
    'Account Domain': 'TargetDomainName',
    'Logon ID': 'TargetLogonId',
    'Network Account Name': 'TargetOutboundUserName',
    'Logon Process': 'LogonProcessName',
    'Authentication Package': 'AuthenticationPackageName',
    'Source Workstation': 'Workstation',
    'Source Network Address': 'IpAddress',
    'Network Address': 'IpAddress',
    'Client Address': 'IpAddress',
    'Source Address': 'IpAddress SourceAddress',
    'Source Port': 'IpPort SourcePort',
    'Destination Address': 'DestAddress',
    'Destination Port': 'DestPort',
    'Application Name': 'Application',
    'Process Name': 'ProcessName CallerProcessName',
    'Caller Process Name': 'ProcessName',
    'Creator Process Name': 'ParentProcessName',
    'Creator Process ID': 'ProcessId',
    'Process Command Line': 'CommandLine',
    'Failure Code': 'Status',
    'Error Code': 'Status',
    'Result Code': 'Status',
    'Pre-Authentication Type': 'PreAuthType',
    'Service ID': 'ServiceSid',
    'Service File Name': 'ServiceFileName ImagePath',
    'Share Path': 'ShareLocalPath',
    'LDAP Display Name': 'AttributeLDAPDisplayName',
    'SAM Account Name': 'SamAccountName',
    'Subcategory GUID': 'SubcategoryGuid',
    'Task New Content': 'TaskContentNew',
    Accesses: 'AccessList',
    Privileges: 'PrivilegeList',
  }),
)

const namesOf = remember((path) => {
  const label = path.slice(path.indexOf('/') + 1)
  const names = NAMES.get(path.replace(/^Creator /, '')) ?? NAMES.get(label)
  return (names ?? label.replace(/ ID$/, 'Id').replaceAll(' ', '')).split(' ')
})

/** What is shown in place of the values that rules test most. */
const SHOWN = new Map(
  Object.entries({
    'NULL SID': 'S-1-0-0',
    'NT AUTHORITY\\SYSTEM': 'S-1-5-18',
    'NT AUTHORITY\\LOCAL SERVICE': 'S-1-5-19',
    'NT AUTHORITY\\NETWORK SERVICE': 'S-1-5-20',
    'NT AUTHORITY\\ANONYMOUS LOGON': 'S-1-5-7',
    'Mandatory Label\\Low Mandatory Level': 'S-1-16-4096',
    'Mandatory Label\\Medium Mandatory Level': 'S-1-16-8192',
    'Mandatory Label\\High Mandatory Level': 'S-1-16-12288',
    'Mandatory Label\\System Mandatory Level': 'S-1-16-16384',
  }),
)

const LABEL = /\r*\n([\t ]?)([A-Z][\w ()-]{0,47}?) ?:(?![^\s])[\t ]*/
const BLANK_LINE = /\n\s?\r*\n/
/** What follows a new process's command. A cut may have taken its first sentence. */
const EXPLANATION = /\n(?:Token Elevation Type indicates|Type 1 is a full token)/

function labelledIn(message: string, isSysmon: boolean): Fields {
  const data: Fields = Object.create(null)
  const parts = message.split(LABEL)
  let section = ''
  for (let at = 1; at < parts.length; at += 3) {
    const [indent, label, rest] = [parts[at], parts[at + 1], parts[at + 2]]
    // The first of a name counts, as a later one may be a line of some value.
    if (isSysmon) {
      data[label] ??= rest
      continue
    }
    // A command may have blank lines, which elsewhere end a value.
    const value = rest.split(label.endsWith('Command Line') ? EXPLANATION : BLANK_LINE, 1)[0].trim()
    if (!indent) section = value ? '' : label
    if (section === label) continue
    for (const name of namesOf(`${section}/${label}`))
      data[name] ??= (/(?:Sid|Label)$/.test(name) && SHOWN.get(value)) || value
  }
  return data
}

/** An event's data as far as its message shows it, for shippers that don't name the data. */
export function dataInMessage(message: string, id: unknown, channel: unknown): Fields {
  if (!/powershell/i.test(String(channel)))
    return labelledIn(message, /sysmon/i.test(String(channel)))
  const before = (mark: string) => message.slice(0, message.lastIndexOf(mark) >>> 0)
  if (Number(id) === 4104)
    return {
      ScriptBlockText: before('\nScriptBlock ID:')
        .replace(/^.*\r*\n/, '')
        .trim(),
    }
  if (Number(id) !== 4103) return { Data: message }
  const payload = before('\nContext:')
  return { Payload: payload, ContextInfo: message.slice(payload.length) }
}

const CLASSIC = /^(?:[^\n]{0,64}\n)?LogName=/
const HEADER_NAMES = new Map(
  Object.entries({
    EventID: 'EventCode',
    Channel: 'LogName',
    Provider_Name: 'SourceName',
    Computer: 'ComputerName',
    EventRecordID: 'RecordNumber',
  }),
)
const PROVIDERS = new Map([
  ['Microsoft Windows security auditing.', 'Microsoft-Windows-Security-Auditing'],
  ['Microsoft-Windows-Service Control Manager', 'Service Control Manager'],
])

/** Undefined unless the event is in the text of Splunk's forwarder: lines of `name=value`, then the message. */
export function windowsClassicOf(outer: EventRecord): LogRecord | undefined {
  if (!outer.bytes || !CLASSIC.test(outer.bytes)) return undefined
  const text = decodeText(outer.bytes)
  const [head] = text.split('\nMessage=', 1)
  const Message = text.slice(head.length + '\nMessage='.length)
  const header = new Map(Array.from(head.matchAll(/^(\w+)=(.*)/gm), ([, name, is]) => [name, is]))
  const provider = PROVIDERS.get(header.get('SourceName') ?? '')
  if (provider) header.set('SourceName', provider)
  const data = dataInMessage(Message, header.get('EventCode'), header.get('LogName'))
  data.Message = Message
  data.Data ??= Message
  return {
    get(name) {
      const own = HEADER_NAMES.get(name)
      if (own) return header.get(own)
      return Object.hasOwn(data, name) ? data[name] : outer.get(name)
    },
    values: () => outer.values(),
    written: () => outer.written(),
    pathsOf: (name) => [HEADER_NAMES.get(name) ?? 'Message'],
  }
}
