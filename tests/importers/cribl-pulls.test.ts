import { expect, test } from 'bun:test'
import { setting } from '../support/builders.ts'
import { importFiles, packWith } from './cribl-support.ts'

const brokers = ['k1.example:9093']
const withInputs = (inputs, files) =>
  importFiles(packWith([], { 'default/inputs.yml': { inputs }, ...files }))
const reasonsIn = ({ report }) => report.map(({ name, reason }) => `${name}: ${reason}`)

test('an S3 source keeps its queue, keys, role and rulesets', async () => {
  const role = 'arn:aws:iam::111122223333:role/logs'
  const arn = 'arn:aws:sqs:eu-west-1:111122223333:flows'
  const imported = await withInputs(
    {
      trail: {
        type: 's3',
        queueName: ['`trail-$', "{C.vars['stage']}`"].join(''),
        fileFilter: '/\\.json\\.gz$/',
        region: 'eu-west-1',
        awsAuthenticationMethod: 'manual',
        awsApiKey: 'key',
        awsSecretKey: 'secret',
        assumeRoleArn: role,
        enableSQSAssumeRole: true,
        visibilityTimeout: 21_600,
        breakerRulesets: ['AWS Ruleset'],
        preprocess: { disabled: true },
        checkpointing: { enabled: false },
        parquetChunkSizeMB: 5,
      },
      flows: { type: 's3', queueName: arn, awsAuthenticationMethod: 'auto', assumeRoleArn: '' },
    },
    { 'default/vars.yml': { stage: { type: 'string', value: "'prod'" } } },
  )
  expect(imported.config.listen).toBeUndefined()
  expect(imported.config.sources).toMatchObject([
    {
      queueName: 'trail-prod',
      fileFilter: '/\\.json\\.gz$/',
      accessKeyId: 'key',
      secretAccessKey: 'secret',
      assumeRoleArn: role,
      enableAssumeRole: true,
      enableSQSAssumeRole: true,
      visibilityTimeout: 21_600,
      breakerRulesets: ['AWS Ruleset'],
    },
    { type: 's3', queueName: arn },
  ])
  expect(reasonsIn(imported)).toEqual(["flows: It used the credentials of Cribl's machine."])
})

test("Kafka, Confluent and Event Hubs sources keep Cribl's group, TLS and login", async () => {
  const common = { brokers, topics: ['logs'], initialBackoff: 300, minimizeDuplicates: true }
  const scram = { mechanism: 'scram-sha-512', username: 'u', password: 'p' }
  const entra = { mechanism: 'oauthbearer', tenantId: 't', clientId: 'c', clientSecret: 's' }
  const imported = await withInputs({
    plain: { type: 'kafka', ...common, sasl: { disabled: true, ...scram }, fromBeginning: false },
    cloud: {
      type: 'confluent_cloud',
      ...common,
      groupId: 'g',
      sasl: { disabled: false, ...scram },
    },
    hub: { type: 'eventhub', ...common, sasl: { disabled: false, password: '#42:abc' } },
    entra: { type: 'eventhub', ...common, sasl: entra },
  })
  const [plain, cloud, hub, oauth] = imported.config.sources
  expect(plain).toMatchObject({ brokers, topics: ['logs'], groupId: 'Cribl', fromBeginning: false })
  expect([plain.tls, plain.sasl]).toEqual([undefined, undefined])
  expect(cloud).toMatchObject({ type: 'kafka', groupId: 'g', tls: {}, sasl: scram })
  expect(cloud.metadata).toEqual([{ name: '__inputId', value: '"confluent_cloud:demo.cloud"' }])
  expect(hub.sasl).toMatchObject({ username: '$ConnectionString', password: 'REPLACE-ME' })
  expect(oauth.sasl.tokenUrl).toBe('https://login.microsoftonline.com/t/oauth2/v2.0/token')
  expect(imported.gaps).toEqual(['outside hub'])
})

test('a source that is off, or would misread what it takes, is left out', async () => {
  const kafka = { type: 'kafka', brokers, topics: ['logs'] }
  const imported = await withInputs({
    avro: { ...kafka, kafkaSchemaRegistry: { disabled: false } },
    command: { type: 's3', queueName: "'q'", preprocess: { disabled: false } },
    computed: { type: 's3', queueName: 'C.vars.absent' },
    kerberos: { ...kafka, sasl: { disabled: false, mechanism: 'kerberos' } },
    off: { ...kafka, disabled: true },
  })
  expect(imported.config.sources.map(({ type }) => type)).toEqual(['splunk_hec'])
  expect(reasonsIn(imported).filter((reason) => reason.includes('left out'))).toHaveLength(5)
})

test('Kafka and Event Hubs destinations are carried over, and a computed topic is listed', async () => {
  const common = { brokers, topic: 'logs', ack: 1, flushEventCount: 1000 }
  const outputs = {
    bus: { type: 'kafka', ...common, format: 'raw', compression: 'lz4', tls: { disabled: false } },
    hub: { type: 'azure_eventhub', ...common, sasl: { disabled: false, password: 'p' } },
    proto: { type: 'kafka', ...common, format: 'protobuf' },
  }
  const files = { 'default/outputs.yml': { outputs } }
  const { config, gaps } = await importFiles(packWith([], files))
  expect(config.destinations.slice(0, 3)).toMatchObject([
    { type: 'kafka', brokers, topic: 'logs', format: 'raw', compression: 'lz4', tls: {} },
    { type: 'azure_eventhub', sasl: { username: '$ConnectionString', password: 'p' } },
    { type: 'file' },
  ])
  expect(gaps).toEqual(['outside proto'])
  const routed = await importFiles(packWith([setting('__topicOut', 'index')], files))
  expect(routed.gaps).toContain('unsupported bus')
})
