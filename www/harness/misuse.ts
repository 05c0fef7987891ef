// Types that keep a mistake from compiling, where it would otherwise throw at run time.

/** A message for the compiler to show. No value has this type. */
type Mistake<Message extends string> = { readonly [M in Message]: never }

/** The names of the options that a call gives. */
export type Naming<Given extends PropertyKey> = { [Name in Given]?: unknown }

/** Options that give `Name` must give one of `Needed` too. */
export type Needs<Given, Name, Needed, Message extends string> = Name extends Given
  ? [Needed & Given] extends [never]
    ? Mistake<Message>
    : unknown
  : unknown

/**
 * Refuses a type that can never be JSON. A union passes if one of its members may be. The lookup in
 * `{ true: unknown }` lets a type parameter pass, which a plain conditional type would not.
 */
export type JsonOnly<T, Message extends string> =
  { true: unknown }[true extends MayBeJson<T> ? 'true' : never] | Mistake<Message>

/** An instance of a class shows by its methods. Five levels are checked, which also ends a recursive type. */
type MayBeJson<T, Depth extends 0[] = []> = unknown extends T
  ? true
  : [NonNullable<T>] extends [never]
    ? true
    : Depth['length'] extends 5
      ? true
      : Member<NonNullable<T>, [...Depth, 0]>

type Member<T, Depth extends 0[]> = T extends string | number | boolean
  ? true
  : T extends bigint | symbol | ((...args: never[]) => unknown)
    ? false
    : T extends readonly (infer Item)[]
      ? MayBeJson<Item, Depth>
      : false extends { [Key in keyof T]-?: true extends MayBeJson<T[Key], Depth> ? true : false }[keyof T]
        ? false
        : true
