import { describe, test } from 'bun:test'
import { AwsClient } from 'aws4fetch'

/** Defines tests of the real server at the URL in `variable`, or else skips them. */
export function withServer(name, variable, define) {
  const url = process.env[variable]
  if (url) describe(name, () => define(new URL(url)))
  else test.skip(`${name} needs ${variable}, which .ci/servers exports`, () => {})
}

/** Gives `define` a function that makes a bucket. Its `config` has the keys that lead to it. */
export function withMinio(define) {
  withServer('MinIO', 'TEST_S3_URL', ({ origin: url, username, password }) => {
    const keys = { accessKeyId: username, secretAccessKey: password }
    const storage = new AwsClient({ ...keys, service: 's3', region: 'us-east-1' })
    define(async (headers = {}) => {
      const bucket = `t${crypto.randomUUID().slice(0, 8)}`
      async function call(path, init = {}) {
        const response = await storage.fetch(`${url}/${bucket}${path}`, init)
        if (!response.ok) throw new Error(await response.text())
        return response
      }
      const pathOf = (key) => `/${key.split('/').map(encodeURIComponent).join('/')}`
      await call('', { method: 'PUT', headers })
      return {
        config: { url, bucket, ...keys },
        put: (key, body, headers = {}) => call(pathOf(key), { method: 'PUT', body, headers }),
        get: (key, query = '') => call(pathOf(key) + query),
        async keys() {
          const listing = await (await call('?list-type=2')).text()
          return [...listing.matchAll(/<Key>(.*?)<\/Key>/g)].map(([, key]) => key)
        },
      }
    })
  })
}
