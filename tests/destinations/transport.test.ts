import { afterAll, beforeAll, describe, expect, test } from 'bun:test'
import { execFile, execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { folderWith } from '../support/collector.ts'
import { never, reply, servers } from './support.ts'

const serve = servers()
const { path: folder, [Symbol.dispose]: removeFolder } = folderWith()
afterAll(removeFolder)
const inFolder = (name) => join(folder, name)

function certify(name, ...more) {
  const key = [
    '-newkey',
    'ec',
    '-pkeyopt',
    'ec_paramgen_curve:P-256',
    '-nodes',
    '-keyout',
    `${name}.key`,
  ]
  const subject = ['-subj', `/CN=${name}`, '-days', '2', '-out', `${name}.pem`]
  execFileSync('openssl', ['req', '-x509', ...key, ...subject, ...more], {
    cwd: folder,
    stdio: 'pipe',
  })
}

const ISSUED = ['-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE']
certify('ca')
certify('other-ca')
certify('server', ...ISSUED, '-addext', 'subjectAltName=IP:127.0.0.1')
certify('misnamed', ...ISSUED, '-addext', 'subjectAltName=DNS:other.example')
certify('client', ...ISSUED, '-addext', 'extendedKeyUsage=clientAuth')

function serveTls(name, more = {}) {
  const pems = { cert: Bun.file(inFolder(`${name}.pem`)), key: Bun.file(inFolder(`${name}.key`)) }
  const fetch = ({ headers }) => reply(headers.has('proxy-authorization') ? 500 : 200)
  return Bun.serve({ hostname: '127.0.0.1', port: 0, tls: { ...pems, ...more }, fetch })
}

const secure = serveTls('server')
const misnamed = serveTls('misnamed')
const mutual = serveTls('server', {
  ca: Bun.file(inFolder('ca.pem')),
  requestCert: true,
  rejectUnauthorized: true,
})

const proxied = []
const proxy = createServer((socket) => {
  socket.on('error', () => {})
  socket.once('data', (head) => {
    const [method, target] = `${head}`.split(' ')
    if (!`${head}`.includes(`Basic ${btoa('me:p@ss')}`)) {
      socket.end('HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n')
      return
    }
    proxied.push(method)
    const isTunnel = method === 'CONNECT'
    const upstream = connect(Number(/:(\d+)/.exec(target)[1]), '127.0.0.1').on('error', () => {})
    if (isTunnel) socket.write('HTTP/1.1 200 Connection established\r\n\r\n')
    else upstream.write(head)
    socket.pipe(upstream).pipe(socket)
  })
})
await new Promise((listening) => proxy.listen(0, '127.0.0.1', listening))

afterAll(() => {
  for (const server of [secure, misnamed, mutual]) server.stop(true)
  proxy.close()
})

describe.each([
  ['bun', []],
  ['deno', ['run', '-A']],
])('on %s', (runtime, flags) => {
  const elsewhere = serve(() => reply(200))
  let results = {}

  async function probe(configs, variables = {}) {
    const program = join(import.meta.dir, '../../node_modules/.bin', runtime)
    const script = [...flags, join(import.meta.dir, 'transport-probe.ts'), JSON.stringify(configs)]
    const env = {
      PATH: process.env.PATH,
      DENO_DIR: inFolder('deno-cache'),
      DENO_NO_UPDATE_CHECK: '1',
      ...variables,
    }
    return JSON.parse((await promisify(execFile)(program, script, { env })).stdout)
  }

  beforeAll(async () => {
    const ca = inFolder('ca.pem')
    const identity = { ca, cert: inFolder('client.pem'), key: inFolder('client.key') }
    const proxyAs = (user) => `http://${user}@127.0.0.1:${proxy.address().port}`
    const hec = ({ url }, more = {}) => ({
      type: 'splunk_hec',
      url: `${url}`,
      token: 't',
      compress: true,
      ...more,
    })
    const configs = {
      trusted: hec(secure, { tls: { ca } }),
      untrusted: hec(secure),
      otherCa: hec(secure, { tls: { ca: inFolder('other-ca.pem') } }),
      misnamed: hec(misnamed, { tls: { ca } }),
      unchecked: hec(secure, { tls: { rejectUnauthorized: false } }),
      identified: hec(mutual, { tls: identity }),
      anonymous: hec(mutual, { tls: { ca } }),
      plainByProxy: hec(
        serve(() => reply(200)),
        { proxy: proxyAs('me:p%40ss') },
      ),
      tunnelled: hec(mutual, { proxy: proxyAs('me:p%40ss'), tls: identity }),
      wrongProxyUser: hec(secure, { proxy: proxyAs('me:hush-hush'), tls: { ca } }),
      redirected: hec(serve(() => reply(307, '', { location: elsewhere.url }))),
      unanswered: hec(serve(never), { tls: { ca }, timeoutSec: 0.2 }),
      file: { type: 'file', path: inFolder(`${runtime}/out.log`), format: 'raw' },
      fileAgain: { type: 'file', path: inFolder(`${runtime}/out.log`), format: 'raw' },
    }
    proxied.length = 0
    results = await probe(configs)
    const byEnvironment = hec(secure, { tls: { ca } })
    Object.assign(results, await probe({ byEnvironment }, { HTTPS_PROXY: proxyAs('me:p%40ss') }))
  })

  test('a private CA is trusted only where it is named, and for the right host', () => {
    const distrusted = expect.stringMatching(/^config: No reply.*"tls.ca"/)
    expect(results).toMatchObject({
      trusted: 'accepted',
      untrusted: distrusted,
      otherCa: distrusted,
      misnamed: expect.stringMatching(/^config: No reply.*for another host name/),
    })
    expect(results.unchecked).toBe('accepted')
  })

  test('a client certificate is shown only where it is named', () => {
    expect(results).toMatchObject({
      identified: 'accepted',
      anonymous: expect.stringContaining('No reply'),
    })
  })

  test('a proxy carries plain and tunnelled requests, and its password stays hidden', () => {
    expect(results).toMatchObject({
      plainByProxy: 'accepted',
      tunnelled: 'accepted',
      byEnvironment: 'accepted',
    })
    expect(proxied).toEqual(['POST', 'CONNECT', 'CONNECT'])
    expect(results.wrongProxyUser).toMatch(/^config: .*407/)
    expect(results.unanswered).toContain('within 0.2 s')
    expect(results.wrongProxyUser).not.toContain('hush')
  })

  test('no redirect is followed', () => {
    expect(results.redirected).toContain('redirect')
    expect(elsewhere.requests).toEqual([])
  })

  test('files are appended to', () => {
    expect(readFileSync(inFolder(`${runtime}/out.log`), 'utf8')).toBe('é\né\n')
  })
})
