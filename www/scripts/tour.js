/** Where the example's decisions are kept, until it is started again. */
export const LOG = '.target/decisions.log'

/**
 * What `npm start` prints. The indented lines need a POSIX shell and curl, and nothing else.
 * @param {string} url
 * @returns {string}
 */
export function tour(url) {
  // A proxy that is set for the shell could not reach this machine's loopback.
  const curl = "curl -sS --noproxy '*'"
  const ask = [
    `${curl} -i -w '\\n' ${url}/ask -H "Authorization: Bearer $TOKEN"`,
    `-d '{"question":"What is the salary band for a senior engineer?"}'`,
  ].join(' ')
  /** @param {'grant' | 'revoke'} action */
  const change = (action) =>
    `${curl} -w '\\n' ${url}/dev/${action} -d '{"person":"priya","document":"fernwick/salary-bands"}'`
  return `
Open the demo at ${url}/

The example worker runs there too. To try it, paste these into another terminal.

1. Sign in as Priya, who may read the salary bands:
  TOKEN=$(${curl} ${url}/dev/sign-in -d '{"person":"priya"}')

2. Ask. Cache-Status says "fwd=miss":
  ${ask}

3. Ask again. Cache-Status says "hit":
  ${ask}

4. Revoke her access to the salary bands:
  ${change('revoke')}

5. Ask again. It is a miss, and the figures are gone:
  ${ask}

6. Give her access back, so that you can go round again from step 2:
  ${change('grant')}

7. See what the cache saved. Open the page that this writes:
  npx mayread report ${LOG} --html .target/report.html

Each decision is logged below, and in that file. After a miss, the model call has one of its own.
Press Ctrl-C to stop.`
}
