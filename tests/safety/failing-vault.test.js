// A disk that fails while snapshots are added or removed.
import { testEveryFailure } from "../support/failing.js";

for (const name of ["the first checkpoint", "a later checkpoint", "pruning the vault", "pruning other tools' copies"])
  testEveryFailure(name, ["refused", "done"]);
