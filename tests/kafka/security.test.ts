import { expect, test } from 'bun:test'
import { startKafka } from '../../bench/kafka-cluster.ts'
import { EVENT, envelopes, hecSource, runCli, startCollector } from '../support/collector.ts'
import { makeCertificate } from '../support/network.ts'
import { startHecSink, waitFor } from '../support/sink.ts'
import { startFront } from './front.ts'
import { withKafka } from './support.ts'

/** From HEC into the topic, and out of it again to the sink. */
const roundTrip = (sink, source, destination) => ({
  sources: [hecSource(), { id: 'k', ...source }],
  destinations: [sink.destination(), { id: 'topic', format: 'raw', ...destination }],
  routes: [{ filter: "__inputId == 'splunk_hec:in'", output: 'topic' }],
  defaultOutput: 'out',
})

const throughKafka = (sink, keys) =>
  roundTrip(
    sink,
    { type: 'kafka', topics: ['logs'], ...keys },
    { type: 'kafka', topic: 'logs', ...keys },
  )

withKafka('Kafka with TLS and SASL', () => {
  const [broker, client] = ['broker', 'client'].map((name) => makeCertificate(name))
  const files = { 'ca.pem': broker.cert, 'cert.pem': client.cert, 'key.pem': client.key }
  const login = { username: 'alice', password: 'open-sesame-1', token: 'token-1' }

  test.each([
    ['PLAIN', 'bun'],
    ['SCRAM-SHA-256', 'bun'],
    ['SCRAM-SHA-512', 'deno'],
    ['OAUTHBEARER', 'bun'],
  ])('logs in by %s with a client certificate, on %s', async (mechanism, runtime) => {
    using kafka = startKafka({ logs: 1 })
    using front = await startFront(kafka, { ...broker, ca: client.cert, requestCert: true }, login)
    using sink = startHecSink()
    using issuer = startHecSink()
    issuer.answer = (_, form) =>
      Response.json(form.includes('client_secret=s3cret') ? { access_token: login.token } : {})
    const { username, password } = login
    const oauth = { tokenUrl: issuer.url, clientId: 'app', clientSecret: 's3cret' }
    const config = throughKafka(sink, {
      brokers: [front.address],
      tls: { caPath: 'ca.pem', cert: 'cert.pem', key: 'key.pem' },
      sasl: { mechanism, ...(mechanism === 'OAUTHBEARER' ? oauth : { username, password }) },
    })
    await using collector = await startCollector(config, { files, runtime })
    await collector.post(EVENT, envelopes('hello'))
    expect(await sink.received(1)).toMatchObject([{ event: 'hello' }])
    expect(new Set(front.logins)).toEqual(new Set([mechanism]))
  })

  test.each([
    ['a wrong password', { ca: 'ca.pem' }, 'wrong-sesame', /SASL authentication failed/],
    ['an unknown authority', {}, login.password, /certificate/],
    ['a wrong name', { ca: 'ca.pem', servername: 'other.test' }, login.password, /other\.test/],
  ])('reports %s, and no secret', async (_, tls, password, cause) => {
    using kafka = startKafka({ logs: 1 })
    using front = await startFront(kafka, broker, login)
    using sink = startHecSink()
    const keys = { brokers: [front.address], tls, sasl: { username: 'alice', password } }
    await using collector = await startCollector(throughKafka(sink, keys), { files })
    await collector.post(EVENT, envelopes('hello'))
    const reports = () => collector.stderr.split('\n').filter((line) => cause.test(line))
    await waitFor(() => reports().length >= 2, 'reports of the source and the destination')
    expect(front.logins).toEqual([])
    expect(collector.stderr).not.toContain('sesame')
  })

  test('a reload logs in with the new password in a file', async () => {
    using kafka = startKafka({ logs: 1 })
    using front = await startFront(kafka, broker, login)
    using sink = startHecSink()
    const sasl = { username: 'alice', password: { file: 'password' } }
    const config = throughKafka(sink, { brokers: [front.address], tls: { ca: 'ca.pem' }, sasl })
    await using collector = await startCollector(config, { files: { ...files, password: 'old' } })
    await collector.post(EVENT, envelopes('hello'))
    await collector.logged('SASL authentication failed')
    collector.folder.write('password', login.password)
    expect(await collector.reload()).toBe(true)
    expect(await sink.received(1)).toMatchObject([{ event: 'hello' }])
  })

  test('Event Hubs needs only a connection string, and gets no request over its limit', async () => {
    using kafka = startKafka({ hub: 1 })
    const hubLogin = { username: '$ConnectionString', password: '' }
    using front = await startFront(kafka, broker, hubLogin)
    hubLogin.password = `Endpoint=sb://${front.address}/;SharedAccessKeyName=n;SharedAccessKey=a2V5=;EntityPath=hub`
    using sink = startHecSink()
    const keys = { connectionString: { env: 'HUB' }, tls: { ca: 'ca.pem' } }
    const config = roundTrip(
      sink,
      { type: 'eventhub', ...keys },
      { type: 'azure_eventhub', ...keys },
    )
    const env = { HUB: hubLogin.password }
    await using collector = await startCollector(config, { files, env })
    const texts = ['a', 'b', 'c'].map((letter) => letter.repeat(600_000))
    await collector.post(EVENT, envelopes('z'.repeat(1_100_000), ...texts))
    expect((await sink.received(3)).map(({ event }) => event).sort()).toEqual(texts)
    const exported = () => runCli(['queue', 'export', 'topic'], { cwd: collector.folder.path, env })
    await waitFor(async () => (await exported()).stdout.includes('zzz'), 'the dead letter')
  })
})
