import { describe, expect, test } from 'bun:test'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync, zstdCompressSync } from 'node:zlib'
import { bucketWithQueue, MOTO_URL } from '../../bench/aws.ts'
import { objectsIn } from '../../src/sources/s3/notifications.ts'
import { numberedTexts } from '../support/builders.ts'
import { check } from '../support/check.ts'
import {
  adminUrlOf,
  ROOT,
  relayTo,
  runCli,
  startCollector,
  startRelay,
} from '../support/collector.ts'
import { withMinio } from '../support/servers.ts'
import { eventually, sortedTextsAt, startHecSink, waitFor } from '../support/sink.ts'

const textOf = (list) => `${list.join('\n')}\n`
const countIn = (collector, text) => collector.stderr.split(text).length - 1

/** Lines that gzip can't shrink much. */
const noise = (count) =>
  numberedTexts('', count).map((n) => `line ${n} ${Bun.SHA512.hash(n, 'hex')}`)

const fromQueue = (aws, more = {}) => ({
  id: 's3',
  type: 's3',
  queueName: aws.name,
  pollTimeout: 1,
  visibilityTimeout: 3,
  ...aws.access,
  ...more,
})

const created = (bucket, key) =>
  JSON.stringify({
    Records: [
      { eventName: 'ObjectCreated:Put', s3: { bucket: { name: bucket }, object: { key } } },
    ],
  })

const bridged = (bucket, key, type = 'Object Created') =>
  JSON.stringify({ 'detail-type': type, detail: { bucket: { name: bucket }, object: { key } } })

const withMoto = MOTO_URL ? describe.concurrent : describe.skip

withMoto('The S3 source with SQS (needs TEST_MOTO_URL, which .ci/servers exports)', () => {
  test.each([
    ['bun', 'arn'],
    ['deno', 'queueUrl'],
  ])('reads what is announced, on %s and by %s', async (runtime, form) => {
    const aws = await bucketWithQueue()
    await aws.put('a b+é=%41.log', 'plain\n')
    await aws.put('in/b.gz', gzipSync('gzip\n'))
    await aws.put('c.zst', zstdCompressSync('zstd'))
    await aws.put('empty.log', '')
    await aws.put('other.txt', 'unwanted')
    const role = { assumeRoleArn: 'arn:aws:iam::123456789012:role/r', enableSQSAssumeRole: true }
    const source = fromQueue(aws, { queueName: aws[form], fileFilter: '(log|gz|zst)$', ...role })
    const env = { AWS_ENDPOINT_URL_STS: MOTO_URL }
    await using collector = await startRelay({ sources: [source] }, { runtime, env })
    await eventually(() => [...new Set(sortedTextsAt(collector.sink))], ['gzip', 'plain', 'zstd'])
    await eventually(aws.depth, [0, 0])
    expect(collector.sink.events.map(({ source }) => source)).toContain(`s3://${aws.name}/in/b.gz`)
    expect(collector.stderr).not.toContain('"error"')
  })

  test('follows notifications by SNS and EventBridge', async () => {
    const [aws, quiet] = [await bucketWithQueue(), await bucketWithQueue()]
    for (const key of ['sns', 'a b', 'c+d']) await quiet.put(key, key)
    await aws.send(JSON.stringify({ Type: 'Notification', Message: created(quiet.name, 'sns') }))
    for (const key of ['a+b', 'c+d']) await aws.send(bridged(quiet.name, key))
    await aws.send(bridged(quiet.name, 'sns', 'Object Deleted'))
    await using collector = await startRelay({
      sources: [fromQueue(aws, { visibilityTimeout: 600 })],
    })
    await collector.sink.received(3)
    await eventually(aws.depth, [0, 0])
    expect(sortedTextsAt(collector.sink)).toEqual(['a b', 'c+d', 'sns'])
  })

  test('reports what it cannot read, keeps its message, and repeats none of it', async () => {
    const aws = await bucketWithQueue()
    const packed = gzipSync(textOf(noise(3000)))
    await aws.put('cut.gz', packed.subarray(0, packed.length - 2000))
    await aws.send(created(aws.name, 'absent'))
    await aws.send('hello')
    await aws.put('good', 'good')
    const admin = { port: 0, token: 'admin-token-of-the-test' }
    const headers = { authorization: `Bearer ${admin.token}` }
    const source = fromQueue(aws, { visibilityTimeout: 1, numReceivers: 1 })
    await using collector = await startRelay({ sources: [source], admin })
    const { sink } = collector
    const metrics = async () =>
      (await fetch(`${adminUrlOf(collector)}/metrics`, { headers })).text()
    await waitFor(async () => /result="damaged"\} (?:[2-9]|\d\d)/.test(await metrics()))
    await aws.put('absent', 'late')
    await waitFor(
      () => sortedTextsAt(sink).includes('late') && sortedTextsAt(sink).includes('good'),
    )
    const salvaged = sortedTextsAt(sink).filter((text) => text.startsWith('line'))
    expect(salvaged.length).toBeGreaterThan(1000)
    expect(salvaged).toEqual(noise(salvaged.length).sort())
    expect(collector.stderr).toMatch(/could not be read.*cut\.gz/)
    expect(collector.stderr).toMatch(/could not be read.*absent.*NoSuchKey/)
    expect(collector.stderr).toContain('no notification of S3')
    await eventually(async () => (await aws.depth()).reduce((sum, count) => sum + count), 2)
    await collector.reload(relayTo(sink, { sources: [{ ...source, skipOnError: true }] }))
    await eventually(aws.depth, [0, 0])
  })

  test('with skipOnError, gives up a key that no URL can name', async () => {
    const aws = await bucketWithQueue()
    for (const key of ['a/./b', 'a/../b']) await aws.send(created(aws.name, key))
    await using collector = await startRelay({ sources: [fromQueue(aws, { skipOnError: true })] })
    await eventually(aws.depth, [0, 0])
    await eventually(() => countIn(collector, 'No URL can name'), 2)
  })

  test('keeps a message hidden until its events are safe', async () => {
    const aws = await bucketWithQueue()
    await aws.put('a', 'held')
    const actions = []
    using proxy = Bun.serve({
      hostname: '127.0.0.1',
      port: 0,
      async fetch(request) {
        actions.push(request.headers.get('x-amz-target')?.split('.')[1])
        const { method, headers } = request
        const { pathname, search } = new URL(request.url)
        const body = method === 'GET' ? undefined : await request.bytes()
        return fetch(MOTO_URL + pathname + search, { method, headers, body })
      },
    })
    using sink = startHecSink()
    sink.answer = () => new Response('', { status: 503 })
    const sources = [fromQueue(aws, { url: proxy.url.origin, visibilityTimeout: 2 })]
    await using collector = await startCollector(
      relayTo(sink, { sources, queue: { type: 'direct' } }),
    )
    await waitFor(() => actions.filter((name) => name === 'ChangeMessageVisibility').length > 3)
    await collector.stop('SIGKILL')
    sink.answer = undefined
    await collector.start()
    await waitFor(() => sortedTextsAt(sink).includes('held'))
    await eventually(aws.depth, [0, 0])
    expect(await collector.stop()).toBe(0)
  })

  test('runs the CloudTrail example', async () => {
    const aws = await bucketWithQueue()
    const record = (eventName) => ({ eventTime: '2026-03-01T12:00:00Z', eventName })
    const log = JSON.stringify({ Records: [record('ConsoleLogin'), record('StopLogging')] })
    await aws.put('AWSLogs/1/CloudTrail-Digest/us-east-1/d.json.gz', gzipSync('{"logFiles":[]}'))
    await aws.put('AWSLogs/1/CloudTrail/us-east-1/2026/03/01/a.json.gz', gzipSync(log))
    using sink = startHecSink()
    const config = Bun.JSONC.parse(
      readFileSync(join(ROOT, 'examples/cloudtrail/breakwater.json'), 'utf8'),
    )
    Object.assign(config.sources[0], aws.access, { queueName: aws.name })
    config.destinations[0].url = sink.url
    await using _ = await startCollector(config, { env: { SIEM_TOKEN: 'token' } })
    await sink.received(2)
    await eventually(aws.depth, [0, 0])
    expect(sink.events).toMatchObject(
      ['ConsoleLogin', 'StopLogging'].map((name) => ({
        time: 1772366400,
        sourcetype: 'aws:cloudtrail',
        event: record(name),
      })),
    )
  })
})

withMinio((makeBucket) => {
  async function listed() {
    const { config, put } = await makeBucket()
    const schedule = { cronSchedule: '* * * * * *' }
    return { source: { id: 's3', type: 's3', ...config, prefix: 'logs/', schedule }, put }
  }

  test.concurrent('a listing reads each object once, in any order of keys', async () => {
    const { source, put } = await listed()
    await put('logs/m.gz', gzipSync(textOf(numberedTexts('m', 3))), { 'content-encoding': 'gzip' })
    await put('logs/bad', 'PAR1\x15')
    await put('logs/noise.gz', Buffer.concat(numberedTexts('', 9).map((n) => Bun.SHA512.hash(n))))
    await put('elsewhere/x', 'x')
    await using collector = await startRelay({ sources: [source], workers: 2 })
    const { sink } = collector
    await sink.received(3)
    await put('logs/a', 'a')
    await sink.received(4)
    await collector.stop()
    await put('logs/a', 'rewritten')
    await collector.start()
    await sink.received(5)
    await put('logs/z', Buffer.from('\ufeffz\r\n', 'utf16le'))
    await eventually(() => sortedTextsAt(sink), ['a', ...numberedTexts('m', 3), 'rewritten', 'z'])
    expect(countIn(collector, 'It is Parquet')).toBe(1)
    expect(countIn(collector, 'neither text nor packed')).toBe(1)
  })

  test.concurrent('a listing is shown, and reset to a time or to the start', async () => {
    const { source, put } = await listed()
    await put('logs/old', 'old')
    await using collector = await startRelay({ sources: [source] })
    const checkpoint = (...args) =>
      runCli(['checkpoint', ...args, '-c', 'breakwater.json'], { cwd: collector.folder.path })
    const state = async () => JSON.parse((await checkpoint('--json')).stdout)[0].state
    const file = join(collector.folder.path, 'data/checkpoints/s3.json')
    const saved = (key) =>
      waitFor(() => existsSync(file) && readFileSync(file, 'utf8').includes(key))
    await saved('logs/old')
    const earliest = new Date().toJSON()
    await checkpoint('reset', 's3', '--state', JSON.stringify({ earliest }))
    await put('logs/new', 'new')
    await saved('logs/new')
    expect(await state()).toMatchObject({ earliest, objects: 1, lastKey: 'logs/new' })
    await checkpoint('reset', 's3')
    await eventually(() => sortedTextsAt(collector.sink), ['new', 'new', 'old', 'old'])
  })

  test.concurrent('a listing goes on within an object after a stop', async () => {
    const { source, put } = await listed()
    const sent = noise(40_000)
    await put('logs/large.gz', gzipSync(textOf(sent)))
    using sink = startHecSink()
    const isFull = Promise.withResolvers()
    sink.answer = () => {
      if (sink.events.length < 20_000) return undefined
      isFull.resolve()
      return new Response('', { status: 503 })
    }
    const config = relayTo(sink, { sources: [source], queue: { type: 'direct' } })
    await using collector = await startCollector(config)
    await isFull.promise
    await collector.stop()
    sink.answer = undefined
    await collector.start()
    await waitFor(() => sink.events.at(-1).event === sent.at(-1))
    expect([...new Set(sortedTextsAt(sink))]).toEqual(sent.toSorted())
    expect(sink.events.filter(({ event }) => event === sent[0])).toHaveLength(1)
  })
})

test('a notification cannot choose another host', () => {
  expect(objectsIn(created('example.org/', 'key'))).toBeUndefined()
  expect(objectsIn('{"s3Bucket":"trail","s3ObjectKey":["a+b"]}')).toMatchObject([{ key: 'a+b' }])
})

test.each([
  [{}, 'either "queueName" or "bucket"'],
  [{ queueName: "'logs'" }, 'with no quotes'],
  [{ bucket: 'b', fileFilter: '*.gz' }, 'fileFilter'],
])('check refuses %j', async (more, cause) => {
  const source = { id: 's3', type: 's3', accessKeyId: 'a', secretAccessKey: 'b', ...more }
  await expect(check({ sources: [source], defaultOutput: 'devnull' })).rejects.toThrow(cause)
})
