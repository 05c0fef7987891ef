// Makes Node look like a runtime without AsyncLocalStorage. The package's suite runs in two real ones as well.
const { getBuiltinModule } = process
process.getBuiltinModule = (name) => (name === 'node:async_hooks' ? {} : getBuiltinModule(name))
globalThis.UNTRACKED = true
