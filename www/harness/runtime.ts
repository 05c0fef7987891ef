/** `fetch` differs between runtimes in ways that neither a request nor a response shows. Node 20 has no `navigator`. */
export const RUNTIME = /^(Cloudflare-Workers|Deno|Bun)\b/.exec(globalThis.navigator?.userAgent ?? '')?.[0] as
  | 'Cloudflare-Workers'
  | 'Deno'
  | 'Bun'
  | undefined
