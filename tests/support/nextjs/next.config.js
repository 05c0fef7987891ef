export default { serverExternalPackages: ['@electric-sql/pglite'], turbopack: { root: process.env.CHECKOUT } }
