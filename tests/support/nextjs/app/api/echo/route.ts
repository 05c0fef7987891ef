import { echo } from '../../../lib/echo'

export const GET = echo
export const POST = echo
