/** Whoever is at the other end of a request's connection. */
export interface Peer {
  address: string | undefined
  /** Whether it is in `TRUSTED_PROXIES`. */
  isTrusted: boolean
}

/** The command gives each request its `peer`. On Workers, Cloudflare sets this header whatever the client sent. */
export function peerOf(request: Request & { peer?: Peer }): Peer {
  return request.peer ?? { address: request.headers.get('cf-connecting-ip') ?? undefined, isTrusted: false }
}
