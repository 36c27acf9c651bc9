import { expect, test } from 'bun:test'
import { randomBytes } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import { createHost } from '../../src/core/host.ts'
import { Bucket } from '../../src/destinations/s3/bucket.ts'
import { Client } from '../../src/destinations/sender/client.ts'
import { fetchWith } from '../../src/runtimes/transport.ts'
import { reply, servers } from '../destinations/support.ts'
import { withMinio } from '../support/servers.ts'

const serve = servers()
const bucketAt = (config) =>
  new Bucket(config, new Client({ headers: {}, timeoutSec: 60 }, { host: createHost(), fetchWith }))
const bytesOf = async (chunks) => Buffer.concat(await Array.fromAsync(chunks))

test('a listing follows its pages, through a passing failure', async () => {
  const page = (key, more) =>
    reply(200, `<ListBucketResult><Contents><Key>${key}</Key></Contents>${more}</ListBucketResult>`)
  const { url, requests } = serve(({ query }) => {
    if (requests.length === 2) return reply(503, '<Error><Code>SlowDown</Code></Error>')
    if (query['continuation-token'] === 'a+/=') return page('c', '')
    return page('a&amp;b', '<NextContinuationToken>a+/=</NextContinuationToken>')
  })
  const bucket = bucketAt({ url, bucket: 'logs', accessKeyId: 'id', secretAccessKey: 'secret' })
  expect((await Array.fromAsync(bucket.list())).map(({ key }) => key)).toEqual(['a&b', 'c'])
})

withMinio((newBucket) => {
  test('any key is listed and read', async () => {
    const { config, put } = await newBucket()
    const bucket = bucketAt(config)
    const keys = ['a b+c/%41&<é>?#.log', "a b+c/x/y=(1)*'", 'empty']
    for (const key of keys) await put(key, key === 'empty' ? '' : key)
    const listed = async (listing) =>
      (await Array.fromAsync(bucket.list(listing))).map(({ key }) => key)
    expect(await listed({})).toEqual(keys)
    expect(await listed({ prefix: 'a b+c/x' })).toEqual([keys[1]])
    const [{ folders }] = await Array.fromAsync(bucket.pages({ delimiter: '/' }))
    expect(folders).toEqual(['a b+c/'])
    const texts = await Promise.all(keys.map(async (key) => `${await bytesOf(bucket.get(key))}`))
    expect(texts).toEqual([keys[0], keys[1], ''])
    await expect(bytesOf(bucket.get('absent'))).rejects.toThrow('NoSuchKey')
  })

  test('a large object comes as it is stored, and never half replaced', async () => {
    const { config, put } = await newBucket()
    const bucket = bucketAt(config)
    const stored = gzipSync(randomBytes(9 << 20), { level: 0 })
    await put('large', stored, { 'content-encoding': 'gzip' })
    expect((await bytesOf(bucket.get('large'))).equals(stored)).toBe(true)
    expect(await bytesOf(bucket.get('large', { start: 5, end: 9 }))).toEqual(stored.subarray(5, 9))
    const chunks = bucket.get('large')
    await chunks.next()
    await put('large', stored.subarray(1))
    expect(await chunks.next().catch(({ status }) => status)).toBe(412)
  })
})
