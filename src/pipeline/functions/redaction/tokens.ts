import { endOfMatch, matchAt } from '../../../core/sticky.ts'
import { type Detector, type Findings, WORD_START } from './detector.ts'
import { GUID } from './random.ts'

const URL_SAFE = String.raw`[\w-]`
const ALNUM = String.raw`[A-Za-z\d]`
const HEX = String.raw`[\da-fA-F]`
const BASE64 = String.raw`[\w+/=-]`
/** After a prefix that a name could have too, a key shows by a long run with a digit in it. */
const GENERATED = String.raw`(?=${URL_SAFE}{0,40}?(?=${ALNUM}{0,23}\d)${ALNUM}{16})${URL_SAFE}{24,}`

/** The prefixes that issuers give their tokens, and what follows those. */
const FORMS: [prefixes: string, rest: string][] = [
  ['AKIA ASIA ABIA ACCA', String.raw`[A-Z\d]{16}(?!${ALNUM})`], // AWS
  ['ABSK bedrock-api-key- IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz', `${BASE64}{64,}`], // Its API keys and sessions
  ['ghp_ gho_ ghu_ ghs_ ghr_ npm_', String.raw`${ALNUM}{36,}|\d{1,16}_eyJ[\w.-]{32,}${URL_SAFE}`], // GitHub, npm
  ['github_pat_', String.raw`\w{40,}`],
  [
    'glpat- gldt- glrt- glrtr- glptt- glcbt- gloas- glagent-',
    String.raw`${URL_SAFE}{20,}(?:\.${URL_SAFE}{2,})*`,
  ], // GitLab
  ['glft- glimt- glsoat- glffct- glwt- GR1348941', `${URL_SAFE}{20,}`],
  ['xoxd-', String.raw`[\w%+/=]{32,}`],
  ['xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp- xwfp-', String.raw`\d${URL_SAFE}{14,}`], // Slack
  ['hooks.slack.com', String.raw`\\*/(?:services|workflows|triggers)[\w/\\]{24,}\w`],
  ['discord.com discordapp.com', String.raw`\\*/api\\*/webhooks\\*/\d+\\*/${URL_SAFE}{32,}`],
  ['api.telegram.org', String.raw`\\*/bot\d+:${URL_SAFE}{30,}`],
  ['webhookb2 hooks.zapier.com', String.raw`\\*/[\w@/\\-]{20,}\w`], // Teams, Zapier
  ['sk_live_ sk_test_ rk_live_ rk_test_ whsec_', `${ALNUM}{10,}`], // Stripe
  ['sk-proj- sk-ant- sk-svcacct- sk-admin- sk-or-v1-', `${URL_SAFE}{32,}`], // OpenAI, Anthropic, OpenRouter
  ['sk- gsk_ xai- pplx-', `${ALNUM}{32,}`], // Groq, xAI, Perplexity
  ['cfk_ cfut_ cfat_ ntn_ lin_api_', `${ALNUM}{40,}`], // Cloudflare, Notion, Linear
  [
    'dp.pt. dp.st. dp.sa. dp.ct. dp.said. dp.scim. dp.audit.',
    String.raw`(?:[\w-]{1,35}\.)?${ALNUM}{40,}`,
  ], // Doppler
  ['tskey- sgp_ sbp_ sb_secret_', GENERATED], // Tailscale, Sourcegraph, Supabase
  ['nfp_ nfc_ nfo_ nfu_ nfb_ bkua_ bkaa_ bkaj_', GENERATED], // Netlify, Buildkite
  ['CCIPAT_ pul- rubygems_ xkeysib-', GENERATED], // CircleCI, Pulumi, RubyGems, Brevo
  ['sha256~ HRKU- figd_ pscale_tkn_ pscale_pw_', `${URL_SAFE}{36,}`], // OpenShift, Heroku, Figma, PlanetScale
  ['NRAK- NRII- sq0atp- sq0csp- pat-na1- pat-eu1-', `${URL_SAFE}{22,}`], // New Relic, Square, HubSpot
  ['dt0c0 dt0s0 dt0s1', String.raw`\d\.\w{8,24}\.\w{64,}`], // Dynatrace
  ['AKCp cmVmdGtu', `${ALNUM}{56,}`], // JFrog
  ['ops_eyJ sntrys_ sntryu_', `${BASE64}{60,}`], // 1Password, Sentry
  ['EAA', `(?<![+/]EAA)(?=${ALNUM}{0,200}Z[A-D])${ALNUM}{90,}`], // Meta
  ['AIza', `${URL_SAFE}{35,}`], // Google
  ['GOCSPX- ya29.', String.raw`(?:\w\.)?${URL_SAFE}{24,}`],
  ['hf_', `${ALNUM}{34,}`], // Hugging Face
  ['SG.', String.raw`${URL_SAFE}{20,24}\.${URL_SAFE}{40,}`], // SendGrid
  ['pypi-AgE hvs. hvb. hvr. dckr_pat_ dckr_oat_', `${URL_SAFE}{24,}`], // PyPI, Vault, Docker
  ['dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ dapi', `${HEX}{32,}`], // DigitalOcean, Shopify, Databricks
  ['glsa_ glc_eyJ ATATT3 ATCTT3 PMAK-', `${BASE64}{32,}`], // Grafana, Atlassian, Postman
  ['AGE-SECRET-KEY-1', String.raw`[A-Z\d]{58}`],
  ['eyJ', String.raw`(?:(?!-eyJ|_eyJ)${URL_SAFE}){8,2048}(?:\.\.?${URL_SAFE}{3,}){1,4}`], // JWT, also if cut
]

const prefixed = FORMS.map(([prefixes, rest]): Detector => {
  const anchors = prefixes.split(' ')
  const regex = new RegExp(
    `${WORD_START}(?:${anchors.map(RegExp.escape).join('|')})(?:${rest})`,
    'y',
  )
  return {
    kind: 'token',
    anchors,
    read(text, at, findings) {
      const end = endOfMatch(regex, text, at)
      if (end > 0) findings.add('token', at, end)
    },
  }
})

/** Issuers that put their mark inside a token: what stands before it, the marks, and the rest. */
const MARKED: [before: string, marks: string, rest: string][] = [
  [String.raw`[\w.~-]{3}`, '7Q~ 8Q~', String.raw`[\w.~-]{31,34}`], // Entra ID
  [`${ALNUM}{52}`, 'JQQJ99', `${ALNUM}{26,}=*`], // Azure and its DevOps
  [String.raw`[\w+/]{76}`, '+ASt ACDb', String.raw`[\w+/]{6}==`], // Azure Storage and Cosmos DB
  [`${ALNUM}{14}`, '.atlasv1.', `${URL_SAFE}{60,}`], // Terraform
]

const marked = MARKED.map(([before, marks, rest]): Detector => {
  const anchors = marks.split(' ')
  const mark = anchors.map(RegExp.escape).join('|')
  const regex = new RegExp(`(?=${mark})(?<=(${before}))(?:${mark})${rest}`, 'y')
  return {
    kind: 'token',
    anchors,
    read(text, at, findings) {
      const start = matchAt(regex, text, at)?.[1]
      if (start) findings.add('token', at - start.length, regex.lastIndex)
    },
  }
})

const CRYPT = String.raw`(?:[156789y]|2[abxy]|apr1|argon2\w{1,2})\$(?=[\w$./+=,]{0,64}?[\w./+]{14})[\w$./+=,]{16,}`
const KERBEROS = String.raw`krb5\w{2,8}\$[^\s"]{0,256}?${HEX}{32}[\da-fA-F$]*`
const HASH = new RegExp(String.raw`\$(?:${CRYPT}|${KERBEROS})`, 'y')

/** Finds the hashes of passwords. As an anchor, `$6$` would stand for any lone digit. */
export function findHashes(text: string, findings: Findings): void {
  for (let at = text.indexOf('$'); at >= 0; ) {
    const end = endOfMatch(HASH, text, at)
    if (end > 0) findings.add('token', at, end)
    at = text.indexOf('$', Math.max(end, at + 1))
  }
}

/** A token is judged by its start, so that a long run of near misses is not read again and again. */
const SCHEME = new RegExp(
  String.raw`${WORD_START}(?:([Bb]earer|BEARER)|Basic|Splunk)[ +]([\w.~+/-]{8,256}={0,2})`,
  'y',
)
const REST = /[\w.~+/-]*=*/y

function isLogin(base64: string): boolean {
  try {
    return /^[ -~]*:[ -~]*$/.test(atob(base64))
  } catch {
    return false
  }
}

/** The credentials of an HTTP scheme, wherever they are written. */
const schemes: Detector = {
  kind: 'token',
  anchors: ['bearer ', 'basic ', 'splunk '],
  read(text, at, findings) {
    const [, isBearer, value] = matchAt(SCHEME, text, at) ?? []
    if (!value) return
    const isToken = isBearer
      ? /\d|[a-z][A-Z].*[a-z][A-Z]/.test(value)
      : GUID.test(value) || isLogin(value)
    if (isToken)
      findings.add(
        'token',
        SCHEME.lastIndex - value.length,
        endOfMatch(REST, text, SCHEME.lastIndex),
        'label',
      )
  },
}

const PEM_LINE = /(?<=-----(BEGIN|END) [A-Z\d ]{0,24})PRIVATE KEY(?: BLOCK)?-----/y
const PEM_CHARACTER = /[\w+/=\\\s]/
/** To the last line or, in a key that was cut, as far as it looks like one. */
const PEM_BODY = /[\w+/=\\\s:,.()-]*?(?=-----|[^\w+/=\\\s:,.()-]|$)/y

const privateKeys: Detector = {
  kind: 'token',
  anchors: ['PRIVATE KEY'],
  read(text, at, findings) {
    const [, line] = matchAt(PEM_LINE, text, at) ?? []
    if (!line) return
    let start = line === 'BEGIN' ? PEM_LINE.lastIndex : text.lastIndexOf('-----END', at)
    const end = line === 'BEGIN' ? endOfMatch(PEM_BODY, text, start) : start
    if (line === 'END') while (start > 0 && PEM_CHARACTER.test(text[start - 1])) start--
    if (/[\w+/]{16}/.test(text.slice(start, end))) findings.add('token', start, end)
    else findings.suspect(at)
  },
}

const PARAMETER =
  /(?<=[?&;]|Signature=)(?:sig(?:nature)?=([\w%+/=.~-]{16,})|(?:code|key)=([\w-]{20,})(?![\w.%/-]))/iy
const RANDOM = /^[\da-f]{20,64}$|^(?=.*\d)(?=.*[a-z][A-Z])/

/** Signed URLs, OAuth's codes and API keys. Elsewhere these names, or short values of them, are harmless. */
const parameters: Detector = {
  kind: 'secret',
  anchors: ['sig=', 'signature=', '?code=', '&code=', '?key=', '&key='],
  read(text, at, findings) {
    const match = matchAt(PARAMETER, text, /[?&]/.test(text[at]) ? at + 1 : at)
    if (!match || (match[2] && !RANDOM.test(match[2]))) return
    const end = PARAMETER.lastIndex
    findings.add('secret', end - (match[1] ?? match[2]).length, end, 'label')
  },
}

export const TOKENS = [...prefixed, ...marked, schemes, parameters, privateKeys]
