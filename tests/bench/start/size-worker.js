import { createGate } from 'mayread'
import { bearer } from 'mayread/jwt'

const gate = createGate({ authorize: (_, ids) => ids })
const trust = {
  jwksUrl: 'https://login.example.com/jwks.json',
  issuer: 'https://login.example.com/',
  audience: 'assistant',
}

export default {
  fetch: gate.handler(() => new Response(), { identify: bearer({ ...trust, tenantClaim: 'org_id' }) }),
}
