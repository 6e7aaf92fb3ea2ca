// A disk that fails while a damaged vault is repaired.
import { testEveryFailure } from "../support/failing.js";

testEveryFailure("repairing the vault", ["refused", "done"]);
