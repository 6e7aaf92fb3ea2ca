// A disk that fails while snapshots are removed.
import { testEveryFailure } from "../support/failing.js";

for (const name of ["pruning the vault", "pruning other tools' copies", "pruning a journal"])
  testEveryFailure(name, ["refused", "done"]);
testEveryFailure("pruning versions", ["refused", "done"]);
