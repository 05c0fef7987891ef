export const ids = (count) => Array.from({ length: count }, (_, n) => `document-${n}`)

/** 2 KB of JSON. */
export const ANSWER = JSON.stringify({ answer: 'Staff have 25 days of holiday. '.repeat(66).slice(0, 2035) })
/** 60 bytes. */
export const QUERY = 'How many days of holiday do I get in my second year of work?'
export const READER = { tenantId: 'acme', principalId: 'ann@acme.example' }
export const SCOPE = { ...READER, policyRevision: 'policy-7', corpusRevision: 'corpus-42', retrievalProfile: 'hybrid' }

export const answer = () => new Response(ANSWER, { headers: { 'content-type': 'application/json' } })

export const repeat = (work) => (count) => {
  let result
  for (let n = 0; n < count; n++) result = work()
  return result
}

export const repeatAsync = (work) => async (count) => {
  let result
  for (let n = 0; n < count; n++) result = await work()
  return result
}

/** What Chrome sends with a `fetch` from a page that has analytics, behind a CDN. */
export const BROWSER_HEADERS = {
  accept: '*/*',
  'accept-encoding': 'gzip, deflate, br, zstd',
  'accept-language': 'en-GB,en-US;q=0.9,en;q=0.8',
  'content-type': 'application/json',
  cookie:
    '_ga=GA1.1.1204518835.1767000000; _ga_7X2KQ4M9PL=GS2.1.s1767000000$o4$g1; theme=dark; sid=9f86d081884c7d659a2feaa0c55ad015',
  origin: 'https://assistant.example',
  priority: 'u=1, i',
  referer: 'https://assistant.example/',
  'sec-ch-ua': '"Chromium";v="143", "Google Chrome";v="143", "Not A(Brand";v="24"',
  'sec-ch-ua-mobile': '?0',
  'sec-ch-ua-platform': '"macOS"',
  'sec-fetch-dest': 'empty',
  'sec-fetch-mode': 'cors',
  'sec-fetch-site': 'same-origin',
  'user-agent':
    'Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/143.0.0.0 Safari/537.36',
  'cf-connecting-ip': '203.0.113.7',
  'cf-ipcountry': 'GB',
  'cf-ray': '9b6f3c1d2e4a5b67-LHR',
  'x-forwarded-proto': 'https',
}
