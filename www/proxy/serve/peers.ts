import { BlockList, isIP, type Socket } from 'node:net'
import type { Peer } from '../peer.ts'
import { CannotStart } from './messages.ts'

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4')

/** `trusted` are addresses and ranges, such as `10.0.0.0/8`. */
export function peers(trusted: string[] = []): (socket: Socket) => Peer {
  const list = new BlockList()
  try {
    for (const [address = '', bits] of trusted.map((it) => it.split('/'))) {
      if (bits === undefined) list.addAddress(address, familyOf(address))
      else list.addSubnet(address, Number(bits), familyOf(address))
    }
  } catch {
    throw new CannotStart('TRUSTED_PROXIES has an address or a range that does not exist')
  }
  return ({ remoteAddress }) => {
    // A server that listens on `::` sees an IPv4 client in this form.
    const address = remoteAddress?.replace(/^::ffff:(?=\d+\.)/, '')
    return { address, isTrusted: trusted.length > 0 && address !== undefined && list.check(address, familyOf(address)) }
  }
}
