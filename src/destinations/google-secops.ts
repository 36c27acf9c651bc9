import * as v from 'valibot'
import { readText } from '../core/host.ts'
import { filePath, secret } from '../core/schema/common.ts'
import { at } from '../core/schema/config-error.ts'
import { described, option, section } from '../core/schema/section.ts'
import { encodeJson } from '../core/values.ts'
import { serviceAccount } from './auth/google.ts'
import { bearer } from './auth/oauth.ts'
import { httpType } from './destination-type.ts'
import { isoTime } from './encoding/document.ts'
import { byFields, InvalidEvent, raw, refuseOver } from './encoding/record.ts'
import { depthFor } from './encoding/shape.ts'
import { planned, template, type Write } from './encoding/template.ts'
import { secondsOf, writeIsoTime } from './encoding/time.ts'
import { commonOptions, httpOptions, name, url } from './options.ts'
import type { Reply } from './sender/client.ts'
import { joined } from './sender/parts.ts'
import { below, JSON_CONTENT, type Verdict } from './sender/service.ts'
import { failed } from './sender/status.ts'

const MAX_REQUEST_BYTES = 4_000_000
const PATH_WORD = /^[\w-]+$/
const pathWord = v.pipe(v.string(), v.regex(PATH_WORD, 'Expected letters, digits, _ and - only'))

const schema = section({
  ...commonOptions('google_secops', 'Google Security Operations, by its logs:import API.'),
  project: described(name, 'The Google Cloud project.'),
  region: option(pathWord, "The instance's region.", 'us'),
  instance: described(pathWord, "The instance's customer id."),
  logType: described(pathWord, 'The log type, such as OKTA.'),
  logTypeField: option(name, 'A field that names the log type, for events that have it.'),
  forwarder: option(name, "A forwarder's id or resource name."),
  namespace: option(name, 'The environment namespace of the logs.'),
  labels: option(v.record(v.string(), v.string()), 'Ingestion labels for every log.', {}),
  labelFields: option(v.array(name), 'Fields to send as ingestion labels.', []),
  credentials: option(secret, "The text of a service account's JSON key."),
  credentialsFile: option(filePath, 'The file of that key.'),
  url: option(url, "The API's base URL, in place of the region's."),
  apiVersion: option(v.picklist(['v1alpha', 'v1beta', 'v1']), "The API's version.", 'v1alpha'),
  tokenUrl: option(url, "The token endpoint, in place of the key's."),
  ...httpOptions({ compress: true, maxRequestBytes: MAX_REQUEST_BYTES, lingerSec: 0.25 }),
})

const labelJson = (key: string, value: string): string =>
  `${encodeJson(key)}:${encodeJson({ value })}`

const writeRaw = planned(raw)

const rawInBase64: Write = (record, out) => {
  const start = out.length
  writeRaw(record, out)
  const base64 = out.bytes.toString('base64', start, out.length)
  out.length = start
  out.text(base64)
}

export const googleSecops = httpType(schema, (config, client) => {
  const { credentials, credentialsFile, logType, logTypeField, forwarder, namespace } = config
  const keyJson = credentialsFile
    ? at(['credentialsFile'], () => readText(client.host, credentialsFile))
    : credentials && client.secret(credentials, 'credentials')
  if (!keyJson) throw new Error('The key "credentials" or "credentialsFile" is required')
  const tokenUrl = config.tokenUrl ? client.url(config.tokenUrl, '/', 'tokenUrl') : undefined
  const base = client.url(config.url ?? `https://${config.region}-chronicle.googleapis.com`)
  const instance = `projects/${config.project}/locations/${config.region}/instances/${config.instance}`
  const forwarderName = forwarder?.includes('/') ? forwarder : `${instance}/forwarders/${forwarder}`
  const opening = `{"inline_source":{${forwarder ? `"forwarder":${encodeJson(forwarderName)},` : ''}"logs":[`
  const namespaceJson = namespace ? `,"environment_namespace":${encodeJson(namespace)}` : ''
  const fixedLabels = Object.entries(config.labels).map(([key, value]) => labelJson(key, value))
  const labelFields = config.labelFields.filter((field) => !Object.hasOwn(config.labels, field))

  const endingOf = byFields(labelFields, (texts) => {
    const labels = texts.flatMap((text, place) => (text ? labelJson(labelFields[place], text) : []))
    const all = [...fixedLabels, ...labels]
    return template(namespaceJson, all.length > 0 ? `,"labels":{${all.join()}}}` : '}')
  })
  // It must come after the entry's.
  const collectionTime: Write = (record, out) =>
    writeIsoTime(Math.max(client.host.clock.now() / 1000, secondsOf(record) + 0.001), out)
  const writeLog = template(
    ['{"data":"', rawInBase64, '","log_entry_time":', isoTime],
    [',"collection_time":', collectionTime, (record, out) => endingOf(record)(record, out)],
  )

  /** A wrong configured log type is for the operator to mend; one that an event names is not. */
  function readReply(reply: Reply, group: string): Verdict | undefined {
    const isAboutPath =
      reply.status === 404 || (reply.status === 400 && /log.?type|forwarder/i.test(reply.text))
    if (!isAboutPath) return undefined
    return group === logType ? failed(reply, 'config') : { is: 'refused', reason: reply.describe() }
  }

  return {
    urls: [below(base, config.apiVersion, instance, 'logTypes')],
    credentials: bearer(serviceAccount(client, keyJson, tokenUrl)),
    encode(record, out) {
      const start = out.length
      writeLog(record, out)
      const size = opening.length + out.length - start + ']}}'.length
      refuseOver(MAX_REQUEST_BYTES, size, "The log's size in bytes")
    },
    separator: ',',
    bodyDepth: depthFor(logTypeField, ...labelFields),
    groupOf: byFields(logTypeField ? [logTypeField] : [], ([named]) => {
      if (named && !PATH_WORD.test(named))
        throw new InvalidEvent(`${logTypeField} names no log type`)
      return named || logType
    }),
    frame: (entries) => [opening, ...joined(entries, 1), ']}}'],
    call: (url, { group }) => ({
      url: below(url, group, 'logs:import').href,
      headers: JSON_CONTENT,
      read: (reply) => readReply(reply, group),
    }),
  }
})
