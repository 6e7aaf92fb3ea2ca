// A disk that fails while a released vault is brought to today's format.
import { testEveryFailure } from "../support/failing.js";

testEveryFailure("migrating a released vault", ["refused", "done"]);
