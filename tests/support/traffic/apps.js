import { createApp as createUsual } from './app.js'
import { createCrowds } from './crowds.js'
import { createStressed } from './stressed.js'

/** What a host runs, by its variable `APP`. */
export const createApp = (env) => (({ crowds: createCrowds, stressed: createStressed })[env.APP] ?? createUsual)(env)
