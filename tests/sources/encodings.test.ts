import { afterAll, beforeAll, describe, expect, test } from 'bun:test'
import { createHash } from 'node:crypto'
import { brotliCompressSync, constants, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib'
import { TextOnly } from '../../src/sources/binary.ts'
import { RUNTIMES, startOrderedRelay } from '../runtimes/support.ts'
import { EVENT, hecSource, RAW, startRelay, TOKEN } from '../support/collector.ts'
import { textsOf } from '../support/sink.ts'

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')

test('a body that reading as UTF-8 would ruin is refused, with the cause', async () => {
  await using relay = await startRelay()
  const cases = [
    [gzipSync('line'), 'gzip'],
    [gzipSync(gzipSync('line')), 'gzip', { 'content-encoding': 'gzip' }],
    [utf16('line'), 'UTF-16'],
    [utf16('line').swap16(), 'UTF-16'],
    [utf16('line\n'.repeat(500_000)), 'UTF-16'],
  ]
  for (const [body, cause, headers] of cases) {
    const response = await relay.post(RAW, body, headers)
    expect([response.status, (await response.json()).reason]).toEqual([
      415,
      expect.stringContaining(cause),
    ])
  }
  await relay.stop()
  expect(relay.sink.events).toEqual([])
})

const latin1 = (text) => Buffer.from(text, 'latin1')
const varint = (number) =>
  number < 128 ? [number] : [(number & 127) | 128, ...varint(number >> 7)]
/** A protobuf field that holds text or a message. */
function field(number, ...parts) {
  const value = Buffer.concat(parts.map((part) => Buffer.from(part)))
  return Buffer.concat([Buffer.from([number * 8 + 2, ...varint(value.length)]), value])
}
const otlp = (...texts) =>
  field(1, field(2, ...texts.map((text) => field(2, field(3, 'INFO'), field(5, field(1, text))))))
const noise = (seed, outputLength) =>
  createHash('shake256', { outputLength }).update(`${seed}`).digest()

function verdictOf(bytes, size) {
  const framer = new TextOnly({ push: () => [], end: () => [] })
  try {
    for (let at = 0; at < bytes.length; at += size) framer.push(bytes.subarray(at, at + size))
    framer.end()
    return 'text'
  } catch (error) {
    return error.message
  }
}

test.each([
  ['a short OTLP request', otlp('hello'), 'protobuf'],
  ['a long one', otlp(...Array(300).fill('GET /index.html 200')), 'protobuf'],
  ['one with a long event', otlp('word '.repeat(1000)), 'protobuf'],
  ['a message of two fields', latin1('\x08\x96\x01\x12\x07testing'), 'protobuf'],
  ['a gRPC message', Buffer.concat([latin1('\0\0\0\0\x15'), otlp('hello')]), 'protobuf'],
  ['a cut message', otlp('hello').subarray(0, 16), 'binary'],
  ['MessagePack', latin1('\x92\xd7\0e\x01ab\0\0\0\0\x81\xa3log\xa2hi'), 'binary'],
  ['zstd', zstdCompressSync('line'), 'zstd'],
  ['deflate', deflateSync('a line'), 'deflate'],
  ['UTF-16', utf16('line'), 'UTF-16'],
  ['UTF-16 without a mark', Buffer.from('a line of text', 'utf16le'), 'UTF-16'],
  ['a PNG', latin1('\x89PNG\r\n\x1a\n'), 'binary'],
  ['colours and a bell', latin1('\x1b[31mfailed\x1b[0m\x07\b\n'), 'text'],
  ['FIX', latin1('8=FIX.4.2\x019=65\x0135=A\x0149=S\x01\n'.repeat(40)), 'text'],
  ['a truncated file', latin1(`${'\0'.repeat(900)}line`), 'text'],
  ['stray control bytes', latin1('\na\0b\x01c\x02d\x03 caf\xe9\n'), 'text'],
  ['every control byte', Buffer.from([97, ...Array(32).keys(), 98]), 'text'],
  ['Cyrillic in one byte each', latin1('\xdd\xf2\xee \xeb\xee\xe3\0\n'.repeat(90)), 'text'],
  [
    'a TLS greeting in a line',
    latin1('10.0.0.1 - - [02/Jan/2027:10:00:00 +0000] "\x16\x03\x01\x02\0\x01\xfc\x03" 400'),
    'text',
  ],
])('%s is told, however it is cut', (_name, bytes, verdict) => {
  for (const size of [1, 7, 100_000]) {
    if (verdict === 'text') expect(verdictOf(bytes, size)).toBe('text')
    else expect(verdictOf(bytes, size)).toMatch(new RegExp(`^The body is .*${verdict}`))
  }
})

test('noise, such as packed or encrypted data, is refused', () => {
  const verdicts = Array.from({ length: 200 }, (_, seed) =>
    verdictOf(noise(seed, 128 + seed * 5), 64),
  )
  expect(verdicts).not.toContain('text')
})

describe.each(Object.keys(RUNTIMES))('on %s', (runtime) => {
  let relay = Object.create(null)
  beforeAll(async () => {
    const legacy = hecSource({
      id: 'old',
      authTokens: [{ token: 'old' }],
      encoding: 'windows-1251',
    })
    const config = { sources: [hecSource(), legacy], limits: { maxInflatedBytes: 4_000_000 } }
    relay = await startOrderedRelay(RUNTIMES[runtime], () => config)
  })
  afterAll(() => relay[Symbol.asyncDispose]())

  async function send(body, headers, path = RAW) {
    const response = await fetch(relay.url + path, {
      method: 'POST',
      body,
      keepalive: false,
      headers: { authorization: `Splunk ${TOKEN}`, ...headers },
    })
    const answer = await response.json()
    return { status: response.status, ...answer, texts: textsOf((await relay.delivered()).events) }
  }
  const inChunks = (bytes, size) =>
    ReadableStream.from(
      Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      ),
    )
  const charset = (name) => ({ 'content-type': `text/plain; charset=${name}` })

  test('text is read by its charset, and else by the encoding of its source', async () => {
    const old = { authorization: 'Splunk old' }
    const cases = [
      [latin1('Zo\xeb 5 \x80'), charset('windows-1252'), 'Zoë 5 €'],
      [latin1('{"event":"caf\xe9"}'), charset('"ISO-8859-1"'), 'café', EVENT],
      [inChunks(latin1('\x93\xfa\x96\x7b'), 1), charset('Shift_JIS'), '日本'],
      [inChunks(utf16('a 😀'), 3), charset('utf-16'), 'a 😀'],
      [utf16('big').swap16(), charset('utf-16be'), 'big'],
      [latin1('Zo\xeb'), charset('latin-1'), 'Zoë'],
      [latin1('5 \xa4'), charset('ISO8859_15'), '5 €'],
      [latin1('\x93\xfa\x96\x7b'), charset('cp932'), '日本'],
      [latin1('\xc6\xfc\xcb\xdc'), charset('EUC_JP'), '日本'],
      [latin1('\xd6\xd0'), charset('MS936'), '中'],
      [utf16('little'), charset('utf_16_le'), 'little'],
      ['\ufeffлог', { ...old, ...charset('utf_8_sig') }, 'лог'],
      [latin1('\xeb\xee\xe3'), old, 'лог'],
      ['лог', { ...old, ...charset('UTF-8') }, 'лог'],
    ]
    for (const [body, headers, text, path] of cases) {
      expect((await send(body, headers, path)).texts).toEqual([text])
    }
    for (const [body, headers] of [
      ['text', charset('klingon')],
      [utf16('big').swap16(), charset('utf-16')],
      [otlp('hello'), {}],
      ['\n\x04text', { 'content-type': 'application/x-protobuf' }],
    ]) {
      expect(await send(body, headers)).toMatchObject({ status: 415, texts: [] })
    }
  })

  test.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['zstd', zstdCompressSync],
    ['br', (text) => brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } })],
  ])('%s is unpacked whole or streamed, unless it is cut or a bomb', async (name, pack) => {
    const headers = { 'content-encoding': name }
    const texts = Array.from({ length: 40 }, (_, seed) => noise(seed, 20).toString('hex'))
    const body = pack(texts.join('\n'))
    for (const sent of [body, inChunks(body, 100)]) {
      expect((await send(sent, headers)).texts).toEqual(texts)
    }
    for (const sent of [body.subarray(0, -9), inChunks(body.subarray(0, -9), 100), 'plain text']) {
      expect(await send(sent, headers)).toMatchObject({ status: 400, code: 6, texts: [] })
    }
    const padded = (length) => pack(`${' '.repeat(length)}{"event":"last"}`)
    expect((await send(padded(3_000_000), headers, EVENT)).texts).toEqual(['last'])
    expect(await send(padded(20_000_000), headers, EVENT)).toMatchObject({ status: 413, texts: [] })
  })

  test('every frame of a zstd body is read', async () => {
    const skippable = latin1('\x50\x2a\x4d\x18\x02\0\0\0ab')
    const params = { [constants.ZSTD_c_checksumFlag]: 1 }
    const texts = ['one', 'x'.repeat(300_000), 'three']
    const frames = texts.map((text) => zstdCompressSync(`${text}\n`, { params }))
    const body = Buffer.concat([skippable, ...frames])
    for (const sent of [body, inChunks(body, 5)]) {
      expect((await send(sent, { 'content-encoding': 'zstd' })).texts).toEqual(texts)
    }
  })
})

test('stray bytes become U+FFFD, and their body is counted once', async () => {
  await using relay = await startRelay({ admin: { port: 0, token: 'admin-token-for-tests' } })
  for (const text of ['\xff\xfe caf\xe9', 'fine'])
    await relay.post(RAW, Buffer.from(text, 'latin1'))
  const metrics = await relay.metrics()
  expect(metrics).toMatch(/source_invalid_utf8_total\{.*\} 1\n/)
  await relay.stop()
  expect(textsOf(relay.sink.events)).toEqual(['\ufffd\ufffd caf\ufffd', 'fine'])
})
