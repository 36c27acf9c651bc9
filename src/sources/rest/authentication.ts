import { reveal } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { escapedJson, type Fields, textOf } from '../../core/values.ts'
import { type Expiring, expiring } from '../../destinations/auth/expiring.ts'
import { serviceAccount } from '../../destinations/auth/google.ts'
import { lifeSecondsOf, oauthErrorIn } from '../../destinations/auth/oauth.ts'
import type { Client, HttpRequest, Reply } from '../../destinations/sender/client.ts'
import { basicAuth } from '../../destinations/sender/secrets.ts'
import { isSuccess } from '../../destinations/sender/status.ts'
import { unquoted } from '../../expressions/variables.ts'
import { attributeIn } from './document.ts'
import { FORM, headersOf, headerText, urlOf, valuesOf, withBody } from './request.ts'
import type { RestConfig } from './schema.ts'
import type { Template, Templates } from './templates.ts'

export interface Authentication {
  token?: Expiring<string>
  authorise(request: HttpRequest, token: string | undefined): HttpRequest
}

interface Setting {
  config: RestConfig
  templates: Templates
  client: Client
}

function required<Key extends keyof RestConfig>(config: RestConfig, key: Key) {
  const value = config[key]
  if (value !== undefined) return value as NonNullable<RestConfig[Key]>
  throw new Error(`The key "${key}" is required for "${config.authentication}"`)
}

const withHeader = (request: HttpRequest, name: string, value: unknown): HttpRequest => ({
  ...request,
  headers: { ...request.headers, [name.toLowerCase()]: headerText(name, value) },
})

function userOf({ config, templates, client }: Setting) {
  const { username: name = '', password } = config
  // Without a password, the name is an API key.
  if (password === undefined)
    return { username: name && templates.secret(name, 'username'), password: '' }
  const username = at(['username'], () => reveal(name, client.host))
  return { username, password: templates.secret(password, 'password') }
}

/** A template pastes the password into JSON or a form, where it must stay text. */
function escaperFor(body: string): (text: string) => string {
  if (/[Ee]ncode|stringify|replace/.test(body)) return (text) => text
  if (/^\s*`\s*\{/.test(body)) return escapedJson
  return /^\s*['"`]?[\w.-]+=/.test(body) ? encodeURIComponent : (text) => text
}

function tokenIn(reply: Reply, config: RestConfig): unknown {
  const path = config.tokenRespAttribute
  if (config.getAuthTokenFromHeader)
    return reply.headers.get('authorization')?.replace(/^Bearer +/i, '')
  if (path) return attributeIn(reply.json, path)
  if (reply.json) return reply.json.access_token ?? reply.json.token
  return /^"?([^\s"<]+)"?$/.exec(reply.text.trim())?.[1]
}

/** Thrown for a reply without a token, so that the retry rules can look at it. */
export class LoginFailed extends Error {
  readonly reply: Reply

  constructor(reply: Reply) {
    super(reply.describe(`no token${oauthErrorIn(reply)}`))
    this.reply = reply
  }
}

function bearer({ config, templates }: Setting): Authentication['authorise'] {
  const header = templates.text(config.authHeaderExpr ?? "'Bearer ' + token", 'authHeaderExpr')
  return (request, token) => withHeader(request, config.authHeaderKey, header({ token }))
}

function tokenFrom(
  setting: Setting,
  variables: Fields,
  body: () => string,
  type?: string,
): Authentication {
  const { config, templates, client } = setting
  const address = templates.text(required(config, 'loginUrl'), 'loginUrl')
  const pairs = templates.pairs(config.authRequestHeaders, 'authRequestHeaders')
  const token = expiring(client.host.clock, async () => {
    const url = urlOf(address(variables), 'loginUrl', config.loginUrl).href
    const headers = { ...(type && { 'content-type': type }), ...headersOf(pairs, variables) }
    const reply = await client.exchange(withBody({ url, method: 'POST', headers }, body()))
    const value = isSuccess(reply) ? tokenIn(reply, config) : undefined
    if (typeof value !== 'string' || !value) throw new LoginFailed(reply)
    return { value, lifeSeconds: lifeSecondsOf(reply) }
  })
  return { token, authorise: bearer(setting) }
}

const KINDS: Record<RestConfig['authentication'], (setting: Setting) => Authentication> = {
  none: () => ({ authorise: (request) => request }),

  basic(setting) {
    required(setting.config, 'username')
    const { username, password } = userOf(setting)
    return {
      authorise: (request) => withHeader(request, 'authorization', basicAuth(username, password)),
    }
  },

  login(setting) {
    const { loginBody = '({username, password})' } = setting.config
    const user = userOf(setting)
    const asText = escaperFor(loginBody)
    const escaped = { username: asText(user.username), password: asText(user.password) }
    const body = setting.templates.text(loginBody, 'loginBody')
    return tokenFrom(setting, user, () => textOf(body(escaped) ?? ''))
  },

  oauth(setting) {
    const { config, templates, client } = setting
    const key = 'clientSecretParamValue'
    const params = templates.pairs(config.authRequestParams, 'authRequestParams')
    if (config[key] !== undefined) {
      const text = templates.secret(config[key], key)
      const value: Template = /^`.*`$/s.test(text)
        ? templates.code(text, key)
        : () => unquoted(text)
      params.push({ name: config.clientSecretParamName, value, isSecret: true })
    }
    const form = () => {
      const values = valuesOf(params, {}).map(([name, value]) => [name, textOf(value)])
      for (const [place, [name, text]] of values.entries()) {
        const isSecret = params.some((param) => param.name === name && param.isSecret)
        // A signed assertion is new at each login, and every kept secret slows each error message.
        if (isSecret) client.secrets.keep(text, `${name} ${place}`)
      }
      return new URLSearchParams(values).toString()
    }
    return tokenFrom(setting, {}, form, FORM)
  },

  google_oauth(setting) {
    const { config, templates, client } = setting
    const key = 'serviceAccountCredentials'
    const json = templates.secret(required(config, key), key)
    const claims = {
      sub: config.subject || undefined,
      ...(config.scopes.length > 0 && { scope: config.scopes.join(' ') }),
    }
    const token = at([key], () => serviceAccount(client, json, undefined, claims))
    return { token, authorise: bearer(setting) }
  },

  hmac({ config, templates }) {
    const { stringBuilders, stringDelim, headerName, headerExpression } = required(
      config,
      'hmacFunction',
    )
    const code = (source: string, ...place: (string | number)[]) =>
      templates.code(source, 'hmacFunction', ...place)
    const builders = stringBuilders.map((source, index) => code(source, 'stringBuilders', index))
    const delimiter = code(stringDelim, 'stringDelim')
    const signature = code(headerExpression, 'headerExpression')
    return {
      authorise(request) {
        const url = new URL(request.url)
        const nameOf = (pair: string) => pair.split('=')[0]
        const byName = (one: string, other: string) =>
          Number(nameOf(one) > nameOf(other)) - Number(nameOf(one) < nameOf(other))
        url.search = url.search.slice(1).split('&').sort(byName).join('&')
        const { href, origin, protocol, host, hostname, port, pathname, search } = url
        const urlObj = { href, origin, protocol, host, hostname, port, pathname, search }
        const headers = Object.fromEntries(Object.entries(request.headers).sort())
        const variables = {
          method: request.method,
          urlObj,
          headers,
          body: request.body || undefined,
        }
        const parts = builders.map((build) => build(variables)).filter((part) => part != null)
        const signatureString = parts.map(textOf).join(textOf(delimiter(variables) ?? ''))
        return withHeader(
          { ...request, url: href },
          headerName,
          signature({ ...variables, signatureString }),
        )
      },
    }
  },
}

export const compileAuthentication = (setting: Setting): Authentication =>
  KINDS[setting.config.authentication](setting)
