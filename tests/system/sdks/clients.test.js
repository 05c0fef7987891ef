import OpenAI from 'openai'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { launchChromium } from '../../support/browser.js'
import { listen } from '../../support/server.js'
import { chat } from '../../support/traffic/chat.js'
import { aiSdk, openAi, WORDS } from '../../support/traffic/model.js'
import { EVENTS, RECEIPT, sendWhole, useSite } from '../../support/traffic/site.js'

const TEXT = WORDS.join('')
const CHAT = { model: 'scripted', messages: [{ role: 'user', content: 'Who may read it?' }] }
const INPUT = { model: 'scripted', input: 'Who may read it?' }

/** Each way to ask with the `openai` client, and where the text is in its result. */
const PLAIN = [
  ['a chat completion', (client) => client.chat.completions.create(CHAT), (it) => it.choices[0].message.content],
  ['a response', (client) => client.responses.create(INPUT), (it) => it.output_text],
]
const STREAMED = [
  [
    'the chunks of a chat completion',
    async (client) => Array.fromAsync(await client.chat.completions.create({ ...CHAT, stream: true })),
    (chunks) => chunks.map((it) => it.choices[0].delta.content).join(''),
  ],
  [
    'a chat completion from its stream',
    (client) => client.chat.completions.stream(CHAT).finalChatCompletion(),
    (it) => it.choices[0].message.content,
  ],
  [
    'the events of a response',
    async (client) => Array.fromAsync(await client.responses.create({ ...INPUT, stream: true })),
    (events) => events.map((it) => it.delta).join(''),
  ],
  [
    'a response from its stream',
    (client) => client.responses.stream(INPUT).finalResponse(),
    (it) => it.output[0].content[0].text,
  ],
]

let browser
let pages

beforeAll(async () => {
  browser = await launchChromium()
  const blank = (_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<title>page</title>')
  pages = [await listen(blank), await listen(blank)]
})
afterAll(() => Promise.all([browser.close(), ...pages.map((page) => page.stop())]))

describe.each(['workerd', 'node'])('through %s', (host) => {
  const site = useSite(host)
  const outcomes = async (count) => (await site.decisions(count)).map((it) => it.notStored ?? it.outcome).sort()

  describe('the openai client', () => {
    const client = (apiKey = 'ann') => new OpenAI({ apiKey, baseURL: `${site.url}${site.path}/v1`, maxRetries: 0 })

    test.each([...PLAIN, ...STREAMED])('gets %s, the same from a miss and a hit', async (_, ask, textOf) => {
      site.origin = openAi()
      const miss = await ask(client())
      expect(await ask(client())).toEqual(miss)
      expect([textOf(miss), site.calls.length, await outcomes(2)]).toEqual([TEXT, 1, ['hit', 'miss']])
    })

    test.each([...PLAIN, ...STREAMED])('gets %s that met the token limit, and no hit', async (_, ask, textOf) => {
      site.origin = openAi({ finish: 'length' })
      expect([textOf(await ask(client())), textOf(await ask(client()))]).toEqual([TEXT, TEXT])
      expect(await outcomes(2)).toEqual(['stopped_early', 'stopped_early'])
    })

    test.each(STREAMED)(
      'throws in place of %s if the transport breaks, and then gets a fresh one',
      async (_, ask, textOf) => {
        site.origin = openAi({ cut: true })
        await expect(ask(client())).rejects.toThrow()
        site.origin = openAi()
        expect([textOf(await ask(client())), await outcomes(2)]).toEqual([TEXT, ['miss', 'unfinished']])
      },
    )

    test("never gets the id of another person's response, nor a hit within a conversation", async () => {
      site.origin = openAi()
      const { id } = await client().responses.create(INPUT)
      expect((await client('bob').responses.create(INPUT)).id).not.toBe(id)
      for (const _ of [1, 2]) await client().responses.create({ ...INPUT, previous_response_id: id })
      expect(await outcomes(4)).toEqual(['miss', 'miss', 'server_history', 'server_history'])
    })

    test('gets its own error for an answer whose source is revoked', async () => {
      site.origin = openAi()
      await client().chat.completions.create(CHAT)
      site.denied.ann = ['a']
      await expect(client().chat.completions.create(CHAT)).rejects.toBeInstanceOf(OpenAI.PermissionDeniedError)
    })
  })

  describe("the AI SDK's chat transport", () => {
    const ask = () => chat(`${site.url}/transport${site.path}`, 'ann', ['Who may read it?'])

    test('gets the same message from a miss and a hit', async () => {
      site.origin = aiSdk()
      const miss = await ask()
      expect(miss.parts).toMatchObject([{ type: 'source-document' }, { type: 'text', text: TEXT, state: 'done' }])
      expect([await ask(), site.calls.length]).toEqual([miss, 1])
    })

    test('gets an error inside the stream, and then a fresh answer', async () => {
      site.origin = aiSdk({ fails: true })
      await expect(ask()).rejects.toThrow()
      site.origin = aiSdk()
      expect([(await ask()).parts[1].text, await outcomes(2)]).toEqual([TEXT, ['answer_error', 'miss']])
    })
  })

  describe('a page from another origin, in Chromium', () => {
    /** Runs `script` with the gate's URL in the first or the second page, as ann. */
    async function inPage(number, script) {
      const context = await browser.newContext()
      await context.addCookies([{ name: 'user', value: 'ann', url: site.url }])
      const page = await context.newPage()
      await page.goto(pages[number].url)
      await page.exposeFunction('tell', (what) => site.told(what))
      return page.evaluate(script, `${site.url}/hono${site.path}`).finally(() => context.close())
    }

    async function post(url) {
      const headers = { authorization: 'Bearer ann', 'content-type': 'application/json' }
      const response = await fetch(url, { method: 'POST', headers, body: '{"stream":true}' })
      const text = await response.text().catch((error) => error.name)
      return {
        status: response.status,
        type: response.headers.get('content-type'),
        cache: response.headers.get('cache-status'),
        text,
      }
    }

    /** Reads to the end of the stream, which `EventSource` reports as an error. */
    const subscribe = (url) =>
      new Promise((resolve) => {
        const [source, events] = [new EventSource(url, { withCredentials: true }), []]
        source.onmessage = ({ data, lastEventId }) => tell(events.push([lastEventId, data]))
        source.onerror = () => resolve(events, source.close())
      })

    test('fetches the same from a miss and, on a second site, from a hit', async () => {
      site.origin = openAi()
      const miss = await inPage(0, post)
      expect(miss).toEqual({
        status: 200,
        type: 'text/event-stream',
        cache: 'mayread; fwd=miss',
        text: expect.stringContaining(WORDS[2]),
      })
      expect(await inPage(1, post)).toEqual({ ...miss, cache: 'mayread; hit' })
    })

    test('gets each event of an EventSource as it comes, and the same events from a hit', async () => {
      const event = (n) => `id: ${n}\ndata: ${WORDS[n]}\n\n`
      site.origin = (_, response) => response.writeHead(200, EVENTS).write(event(0))
      site.told = (count) =>
        void (count < WORDS.length
          ? site.calls[0].response.write(event(count))
          : site.calls[0].response.end('event: done\ndata: {}\n\n'))
      const miss = await inPage(0, subscribe)
      expect(miss).toEqual(WORDS.map((word, n) => [`${n}`, word]))
      site.told = () => {}
      expect([await inPage(1, subscribe), site.calls.length]).toEqual([miss, 1])
    })

    test('can tell that a stream broke', async () => {
      site.origin = (_, response) => response.writeHead(200, EVENTS).write('data: one\n\n')
      site.told = () => void site.calls[0].response.destroy()
      const ending = await inPage(0, async (url) => {
        const reader = (await fetch(url, { credentials: 'include' })).body.getReader()
        await reader.read()
        await tell()
        return reader.read().catch((error) => error.name)
      })
      expect([ending, await outcomes(1)]).toEqual(['TypeError', ['unfinished']])
    })

    test("can read the gate's refusal, and keeps no copy in its own cache", async () => {
      site.origin = (_, response) => sendWhole(response, 'secret', { ...RECEIPT, 'cache-control': 'max-age=600' })
      site.told = () => Object.assign(site.denied, { ann: ['a'] })
      const statuses = await inPage(0, async (url) => {
        const get = async () => {
          const response = await fetch(url, { credentials: 'include' })
          return [response.status, (await response.text()) === 'secret']
        }
        const before = [await get(), await get()]
        await tell()
        return [...before, await get()]
      })
      expect(statuses).toEqual([
        [200, true],
        [200, true],
        [403, false],
      ])
    })
  })
})
