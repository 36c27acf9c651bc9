import { type Fields, isRecord, tryParseJson } from '../../../core/values.ts'
import type { EventRecord } from './record.ts'
import { account } from './source.ts'
import { dataInMessage } from './windows-message.ts'

/** How a shipper writes a Windows event whose data stands apart from its header. */
export interface Shipper {
  /** A field at the top that only its events have. */
  sign: string
  /** Where the data is. Unless `read` is given, that is an object of Sigma's names. */
  paths: string[]
  read?(outer: EventRecord): Fields | undefined
  /** By Sigma's name for a field of the header, the shipper's, if those aren't the usual flat ones. */
  names?: Map<string, string[]>
  /** Makes a field from all the values at its `names`, where the first of them won't do. */
  converters?: Map<string, (...values: unknown[]) => unknown>
}

const names = (paths: Record<string, string[]>) => new Map(Object.entries(paths))

/** Where Winlogbeat has the header, and where its modules move the fields that rules read most. */
const WINLOG_NAMES = names({
  EventID: ['winlog.event_id', 'event.code'],
  Channel: ['winlog.channel'],
  Provider_Name: ['winlog.provider_name', 'event.provider'],
  Computer: ['winlog.computer_name'],
  EventRecordID: ['winlog.record_id'],
  Message: ['message'],
  Image: ['process.executable'],
  SourceImage: ['process.executable'],
  NewProcessName: ['process.executable'],
  ProcessName: ['process.executable'],
  CommandLine: ['process.command_line'],
  CurrentDirectory: ['process.working_directory'],
  OriginalFileName: ['file.pe.original_file_name', 'process.pe.original_file_name'],
  Company: ['file.pe.company', 'process.pe.company'],
  Description: ['file.pe.description', 'process.pe.description'],
  Product: ['file.pe.product', 'process.pe.product'],
  ParentImage: ['process.parent.executable'],
  ParentProcessName: ['process.parent.executable'],
  ParentCommandLine: ['process.parent.command_line'],
  TargetFilename: ['file.path'],
  ImageLoaded: ['file.path'],
  PipeName: ['file.name'],
  TargetObject: ['registry.path'],
  QueryName: ['dns.question.name'],
  SourceIp: ['source.ip'],
  SourcePort: ['source.port'],
  DestinationIp: ['destination.ip'],
  DestinationPort: ['destination.port'],
  DestinationHostname: ['destination.domain'],
  Protocol: ['network.transport'],
  Device: ['file.path'],
  Destination: ['process.executable'],
  ProcessId: ['process.pid'],
  ParentProcessId: ['process.parent.pid'],
  User: ['user.domain', 'user.name'],
  Initiated: ['network.direction'],
  Details: ['registry.data.type', 'registry.data.strings'],
  Hashes: ['process.hash', 'file.hash', 'process.pe.imphash', 'file.pe.imphash'],
  ScriptBlockText: ['powershell.file.script_block_text'],
  Payload: ['message'],
  ContextInfo: ['message'],
  Data: ['message'],
})

function hashes(ofProcess: unknown, ofFile: unknown, ...imports: unknown[]): string | undefined {
  const all = { ...Object(ofProcess ?? ofFile), imphash: imports.find(Boolean) }
  const pairs = Object.entries(all).flatMap(([name, hash]) => (hash ? `${name}=${hash}` : []))
  return pairs.join().toUpperCase() || undefined
}

/** The modules take these apart, and rules test them as Sysmon writes them. */
const WINLOG_CONVERTERS: Shipper['converters'] = new Map([
  ['User', account],
  ['Hashes', hashes],
  ['Initiated', (direction) => direction && /^(?:egress|outbound)$/.test(String(direction))],
  [
    'Details',
    (type, strings) =>
      /DWORD/.test(String(type))
        ? `DWORD (0x${Number(strings).toString(16).padStart(8, '0')})`
        : strings,
  ],
])

/** The order of the values of the events that most rules read, but for Sysmon's, whose message names them. */
const INSERTS: Record<string, string> = {
  4104: 'MessageNumber MessageTotal ScriptBlockText ScriptBlockId Path',
  4688: `SubjectUserSid SubjectUserName SubjectDomainName SubjectLogonId NewProcessId NewProcessName
    TokenElevationType ProcessId CommandLine TargetUserSid TargetUserName TargetDomainName
    TargetLogonId ParentProcessName MandatoryLabel`,
}

/** Fluent Bit gives the values without their names, unless it is told otherwise. */
function namedInserts(outer: EventRecord): Fields | undefined {
  const [inserts, id] = [outer.own('StringInserts'), Number(outer.own('EventID'))]
  if (!Array.isArray(inserts) || outer.own('EventData') !== undefined) return undefined
  if (INSERTS[id]) {
    return Object.fromEntries(INSERTS[id].split(/\s+/).map((name, at) => [name, inserts[at]]))
  }
  const [channel, message] = [outer.own('Channel'), String(outer.own('Message'))]
  if (!/sysmon/i.test(String(channel))) {
    const numbered = inserts.map((value, at) => [`param${at + 1}`, value])
    return {
      ...Object.fromEntries(numbered),
      ...dataInMessage(message, id, channel),
      Data: inserts,
    }
  }
  // A value may hold lines of its own, which are passed over, so that none can pose as a field.
  const lines = message.split('\n')
  let line = 1
  return Object.fromEntries(
    inserts.map((value) => {
      const name = lines[line]?.split(':', 1)[0]
      line += String(value).split('\n').length
      return [name, value]
    }),
  )
}

/** A list of data as one object. An item is `{name: value}`, or an element of the XML. */
function joined(list: unknown): Fields | undefined {
  if (!Array.isArray(list)) return undefined
  const entriesOf = (item: Fields) =>
    '@Name' in item ? [[item['@Name'], item['#text'] ?? '']] : Object.entries(item)
  return Object.fromEntries(list.filter(isRecord).flatMap(entriesOf))
}

function payloadOf(outer: EventRecord): Fields | undefined {
  const payload = tryParseJson(String(outer.own('Payload')))
  const data = isRecord(payload) ? payload.EventData : undefined
  return isRecord(data) ? joined([data.Data].flat()) : undefined
}

/** Wazuh starts names in lower case, and escapes backslashes and quotes once more. */
function wazuhData(data: unknown): Fields {
  const entries = Object.entries(isRecord(data) ? data : {}).map(([name, value]) => [
    name.charAt(0).toUpperCase() + name.slice(1),
    typeof value === 'string' ? value.replace(/\\([\\"])/g, '$1') : value,
  ])
  return Object.fromEntries(entries)
}

const wazuh = (sign: string, at: string): Shipper => ({
  sign,
  paths: [`${at}.eventdata`],
  read: (outer) => wazuhData(outer.get(`${at}.eventdata`)),
  names: names({
    EventID: [`${at}.system.eventID`],
    Channel: [`${at}.system.channel`],
    Provider_Name: [`${at}.system.providerName`],
    Computer: [`${at}.system.computer`],
    EventRecordID: [`${at}.system.eventRecordID`],
    Message: [`${at}.system.message`],
  }),
})

const winlog = (sign: string): Shipper => ({
  sign,
  paths: ['winlog.event_data', 'winlog.user_data'],
  names: WINLOG_NAMES,
  converters: WINLOG_CONVERTERS,
})

/** The first that fits an event reads it. */
export const SHIPPERS: Shipper[] = [
  winlog('winlog'),
  winlog('winlog.event_id'),
  { sign: 'StringInserts', paths: ['StringInserts', 'Message'], read: namedInserts },
  // EvtxECmd
  { sign: 'Payload', paths: ['Payload'], read: payloadOf },
  // OpenTelemetry
  {
    sign: 'event_id',
    paths: ['event_data'],
    read: (outer) =>
      joined(outer.get('event_data.data')) ?? (outer.own('event_data') as Fields) ?? {},
    names: names({
      EventID: ['event_id.id'],
      Channel: ['channel'],
      Provider_Name: ['provider.name'],
      Computer: ['computer'],
      EventRecordID: ['record_id'],
      Message: ['message'],
    }),
  },
  // Vector, and Winlogbeat before 7
  { sign: 'event_data', paths: ['event_data'] },
  { sign: 'user_data', paths: ['user_data'] },
  wazuh('win', 'win'),
  wazuh('data', 'data.win'),
]
