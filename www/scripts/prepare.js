// Builds the package before `npm pack`, and after npm has installed a checkout's packages, as it does for `npm install git+…`.
// It is not the script `prepare`, which npm would warn of whenever the tarball is installed.
import { buildPackage } from './package.js'
import { say } from './run.js'

// The set-up script installs those packages itself, and builds afterwards.
if (!process.env.MAYREAD_SKIP_PREPARE) {
  say('building from source, which needs rustup, and takes a few minutes the first time')
  await buildPackage()
}
