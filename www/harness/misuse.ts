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
