import { compile } from '@jmespath-community/jmespath'
import type { HandlerOptions } from 'mayread'
import { type Expression, expressionKind, search } from '../expression.ts'

export const receiptExpression = expressionKind('{used: sources[].id}', strict)

/** The handler's `receipt` for an expression. One that finds no list of sources in a record gives nothing. */
export function receiptOf(tree: Expression): NonNullable<HandlerOptions['receipt']> {
  return (record: unknown) => {
    const found = search(tree, record)
    const receipt = Array.isArray(found) ? { used: found } : found
    // The gate checks the shape of this receipt.
    return (receipt as { used?: unknown } | null)?.used === null ? undefined : (receipt as never)
  }
}

/**
 * A projection such as `sources[].id` leaves out each source that has no `id`, and so that source would go
 * unchecked. Here it gives `false` for one, which makes the receipt malformed.
 */
function strict(node: Expression): Expression {
  switch (node.type) {
    case 'Projection':
    case 'ValueProjection':
    case 'FilterProjection':
      return {
        ...node,
        right: { type: 'Function', name: 'not_null', children: [node.right, { type: 'Literal', value: false }] },
      }
    case 'Function':
      return node.name === 'to_string' ? strictToString(node) : node
    default:
      return node
  }
}

/**
 * `to_string` would turn a missing id into the id "null". This version gives `false` for anything but a string or a
 * number, which makes the receipt malformed.
 */
function strictToString(call: Expression & { type: 'Function' }): Expression {
  const tree = compile("(type(@) == 'string' || type(@) == 'number') && to_string(@)")
  return call.children.length === 1 ? { type: 'Pipe', left: call.children[0] as Expression, right: tree } : call
}
