import { isLoopback } from '#internal'
import type { Kind } from './env.ts'
import { matching, parseUrl, refine, webUrl } from './kinds.ts'

/** Where the id of a document goes in the URL of the `probe` engine. */
export const ID = '{id}'

export type Urls = Record<'base' | 'endpoint' | 'keySet' | 'template', Kind<string>>

/** Tokens, keys and verdicts cross the network on their way to these, so they are https unless `allowHttp`. */
export function urlKinds(allowHttp: boolean): Urls {
  const url = allowHttp ? 'an http or https URL' : 'an https URL (or http on loopback, or with ALLOW_HTTP)'
  const secure = refine(webUrl, (it) =>
    allowHttp || it.protocol === 'https:' || isLoopback(it.hostname) ? it : undefined,
  )
  const endpoint = refine(
    secure,
    ({ href }) => (href.includes('#') ? undefined : href),
    `${url} with no user name or fragment`,
  )
  return {
    endpoint,
    base: refine(
      endpoint,
      (href) => (href.includes('?') ? undefined : href.replace(/\/+$/, '')),
      `${url} with no user name, query or fragment`,
    ),
    keySet: refine(
      secure,
      ({ href, pathname }) => (pathname.endsWith('/openid-configuration') ? undefined : href),
      `the issuer's jwks_uri, not its discovery document: ${url} with no user name`,
    ),
    template: refine(
      endpoint,
      (href) => {
        const template = href.replace(/%7Bid%7D|\{id\}/gi, ID)
        return template.includes(ID) && !new URL(href).host.includes('{') ? template : undefined
      },
      `${url} with ${ID} in its path or query, and no user name or fragment`,
    ),
  }
}

const redisUrl = refine(
  matching(
    /^rediss?:\/\/\S+$/i,
    'a URL such as redis://host:6379 or rediss://user:password@host:6380/0, with any symbol in its password percent-encoded',
  ),
  (it) => {
    const url = parseUrl(it)
    return url?.hostname && /^(\/\d*)?$/.test(url.pathname) && !url.hash && !/%(?![\da-f]{2})/i.test(it)
      ? url.href
      : undefined
  },
)

/**
 * Several URLs name the nodes of one cluster, or its Sentinels. The list is split only before `redis://` or
 * `rediss://`, because a password may hold a comma.
 */
export const redisUrls: Kind<string[]> = {
  expected: redisUrl.expected,
  parse(value) {
    const urls = String(value)
      .split(/[\s,]+(?=rediss?:\/\/)/i)
      .map((it) => redisUrl.parse(it))
    return urls.every((it) => it !== undefined) ? urls : undefined
  },
}
