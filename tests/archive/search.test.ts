import { expect, test } from 'bun:test'
import { appendFileSync, cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { openStorage } from '../../src/tools/archive/storage.ts'
import { EXACT, open, servers } from '../destinations/support.ts'
import { folderWith, ROOT } from '../support/collector.ts'
import { withMinio } from '../support/servers.ts'
import { bucketIn, keysIn } from './folder-bucket.ts'
import { archiveWith, commandIn, FILE, linesOf } from './support.ts'

const serve = servers()
const JANUARY = Date.parse('2026-01-01') / 1000

const recordAt = (time, host) =>
  `{"time":${time},"host":"${host}","index":"web","event":${EXACT},"fields":{"n":1.10}}`

async function search(destination, args, options = {}) {
  using folder = folderWith({
    'breakwater.json': { destinations: [{ id: 'archive', ...destination }] },
  })
  const { stdout, stderr, code } = await commandIn(folder, options)('search', 'archive', ...args)
  expect({ code, stderr }).toMatchObject({ code: 0 })
  return linesOf(stdout)
}

const HOUR = ['--earliest', '2026-01-17T14:00', '--latest', '2026-01-17T15:00']

test.each([
  [{}, /^2026\/01\/17\/20260117T14-/, 4],
  [
    { partition: 'dt=%Y-%m-%d/hour=%H', partitionFields: ['host'] },
    /^dt=2026-01-17\/hour=14\/host=web-1\//,
    4,
  ],
])(
  "with %j, an hour of a host is read from that hour's objects alone",
  async (layout, key, listings) => {
    using objects = folderWith()
    const bucket = bucketIn(objects, serve)
    const config = { ...bucket.config, ...layout }
    const days = Array.from({ length: 31 }, (_, day) => JANUARY + day * 86_400)
    const hours = days.flatMap((day) => [0, 13, 14, 15, 23].map((hour) => day + hour * 3600))
    // The hour's first and last moment.
    const recordsIn = (hour, host) => [recordAt(hour, host), recordAt(`${hour + 3599}.999`, host)]
    const month = hours.flatMap((hour) =>
      ['web-1', 'web-10'].flatMap((host) => recordsIn(hour, host)),
    )
    expect(await open(config).send(month)).toEqual({})
    expect(keysIn(objects.path).length).toBeGreaterThanOrEqual(hours.length)

    expect(await search(config, [...HOUR, '--query', 'host=web-1'])).toEqual(
      recordsIn(days[16] + 14 * 3600, 'web-1'),
    )
    expect(bucket.read()).toEqual([expect.stringMatching(key)])
    expect(bucket.listed()).toHaveLength(listings)
  },
)

const RECORDS = Array.from({ length: 12 }, (_, hour) => recordAt(JANUARY + hour * 3600, 'a'))

async function writesAndReads(config, runtime) {
  expect(await open(config).send(RECORDS)).toEqual({})
  expect(await search(config, [], { runtime })).toEqual(RECORDS)
}

test.each([
  ['bun', { format: 'hec', compress: 'none' }],
  ['deno', { compress: 'zstd' }],
  ['deno', { format: 'parquet' }],
])('on %s, objects of %j come back in order', async (runtime, options) => {
  using objects = folderWith()
  await writesAndReads({ ...bucketIn(objects, serve).config, ...options }, runtime)
})

withMinio((newBucket) => {
  test.each([{}, { compress: 'zstd' }, { format: 'parquet' }])('%j comes back', async (options) => {
    const layout = { prefix: 'a b', partitionFields: ['host'] }
    await writesAndReads(
      { type: 's3', ...(await newBucket()).config, ...layout, ...options },
      'bun',
    )
  })
})

test('what 0.1.0 wrote is read', async () => {
  const fixture = join(ROOT, 'fixtures/archive-0.1.0')
  using objects = folderWith()
  cpSync(join(fixture, 'bucket'), objects.path, { recursive: true })
  const { config } = bucketIn(objects, serve)
  const sent = linesOf(readFileSync(join(fixture, 'sent.ndjson'), 'utf8'))
  const [hec, json, file, raw] = await Promise.all([
    search({ ...config, prefix: 'hec', format: 'hec' }, []),
    search({ ...config, prefix: 'json', partitionFields: ['index'] }, []),
    search({ type: 'file', path: join(fixture, 'file/events.ndjson') }, []),
    search({ ...config, prefix: 'raw', format: 'raw' }, ['--query', 'password', '--format', 'raw']),
  ])
  expect(hec).toEqual(sent)
  expect(raw).toEqual(['Failed password for é'])
  expect(json.toSorted()).toEqual(file)
  // Its documents didn't say where a JSON event's fields end, so those have become its keys.
  const merged = sent[4].replace(/"event".*/, '"event":{"site":"west","level":"info"}}')
  const expected = sent.with(4, merged)
  expect(file.map((line) => JSON.parse(line))).toEqual(expected.map((line) => JSON.parse(line)))
  expect(file[2]).toBe(sent[2])
})

test('a cut line is reported whatever the query, and hides no other', async () => {
  using folder = archiveWith([])
  folder.write(FILE.path, '{"_time":1,"_raw":"cu\n{"_time":2,"_raw":"whole"}\n')
  expect(await commandIn(folder)('search', 'archive', '--query', 'whole')).toMatchObject({
    code: 1,
    stdout: '{"time":2,"event":"whole"}\n',
    stderr: expect.stringContaining('events.ndjson, line 1'),
  })
})

test('a rotated file in a packing that is not read is reported', async () => {
  using folder = archiveWith(['a'])
  folder.write(`${FILE.path}-20260101.xz`, Buffer.from('fd377a585a00', 'hex'))
  expect(await commandIn(folder)('search', 'archive')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('It is xz'),
  })
})

test('a line that is half written at the listing is read to its end, and no later one', async () => {
  using folder = folderWith({ [FILE.path]: 'a\nb' })
  const path = join(folder.path, FILE.path)
  const list = openStorage({ ...FILE, path, partition: '', partitionFields: [] }, [], {})
  const { objects } = await list('')
  appendFileSync(path, 'c\nd')
  expect(await text(objects[0].read())).toBe('a\nbc\n')
})
