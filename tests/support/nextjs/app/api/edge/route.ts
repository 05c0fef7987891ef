import { echo } from '../../../lib/echo'

export const runtime = 'edge'
export const GET = echo
export const POST = echo
