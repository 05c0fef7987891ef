import { authorizeIds, cacheKey, getAuthorized, put, queryDigest, runQuery } from 'mayread/core'

export default { authorizeIds, cacheKey, getAuthorized, put, queryDigest, runQuery }
