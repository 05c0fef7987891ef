import { type GateState, perGate } from '../call/call.ts'
import type { Moment } from '../limits/tick.ts'
import type { Identity, Receipt } from '../wasm/rules.ts'
import { type Reach, SourceList } from './source-list.ts'

const MEMORY_BYTES = 8 * 2 ** 20
/**
 * When memory is short, lists that have been idle this long are dropped first. Few answers run long enough to need
 * them.
 */
const IDLE_MS = 120_000

interface Tenant {
  /** The least recently used comes first. */
  people: Map<string, SourceList>
  bytes: number
  /** A trace of the lists that were dropped. An answer that one of them might have guarded is not stored. */
  lost: SourceList
}

/** Each person's list of recent sources, in bounded memory. */
class People {
  readonly #gate: GateState
  readonly #tenants = new Map<string, Tenant>()
  #bytes = 0

  constructor(gate: GateState) {
    this.#gate = gate
  }

  add({ tenantId, principalId }: Identity, reach: Reach, receipt: Receipt, moment: Moment): void {
    const tenant = this.#tenants.get(tenantId) ?? { people: new Map(), bytes: 0, lost: new SourceList() }
    const list = tenant.people.get(principalId) ?? new SourceList()
    this.#tenants.set(tenantId, tenant)
    this.#remove(tenant, principalId, list)
    list.add(reach, receipt, moment)
    tenant.people.set(principalId, list)
    tenant.bytes += list.bytes
    this.#bytes += list.bytes
    if (this.#bytes > MEMORY_BYTES) this.#makeRoom(moment.at)
  }

  listsOf({ tenantId, principalId }: Identity): SourceList[] {
    const tenant = this.#tenants.get(tenantId)
    return [tenant?.lost, tenant?.people.get(principalId)].filter((list) => list !== undefined)
  }

  /**
   * Drops the idle lists first, and then those of the largest tenants, so that a flood from one tenant does not cost
   * the others their lists.
   */
  #makeRoom(now: number): void {
    const longestAnswerMs = IDLE_MS + this.#gate.waitMs + 1000 * this.#gate.ttlSeconds
    for (const [id, tenant] of this.#tenants) {
      this.#dropWhile(tenant, (list) => now - list.usedAt > IDLE_MS)
      if (tenant.people.size === 0 && now - tenant.lost.usedAt > longestAnswerMs) this.#tenants.delete(id)
    }
    for (const tenant of [...this.#tenants.values()].sort((one, other) => other.bytes - one.bytes)) {
      this.#dropWhile(tenant, () => this.#bytes > 0.75 * MEMORY_BYTES)
    }
  }

  #dropWhile(tenant: Tenant, shouldDrop: (list: SourceList) => boolean): void {
    for (const [principalId, list] of tenant.people) {
      if (!shouldDrop(list)) break
      this.#remove(tenant, principalId, list)
      tenant.lost.addLost(list)
    }
  }

  #remove(tenant: Tenant, principalId: string, { bytes }: SourceList): void {
    tenant.people.delete(principalId)
    tenant.bytes -= bytes
    this.#bytes -= bytes
  }
}

export const peopleOf = perGate((gate) => new People(gate))
