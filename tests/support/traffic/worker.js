import { createApp } from './apps.js'

let app

export default {
  fetch(request, env, ctx) {
    app ??= createApp(env)
    return app(request, env, ctx)
  },
}
