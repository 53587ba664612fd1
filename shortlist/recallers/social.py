"""What friends had."""

from dataclasses import dataclass

import numpy as np

from shortlist.data.ids import Ids
from shortlist.data.options import FilePath
from shortlist.errors import ShortlistError
from shortlist.stages import Batch, Data, Gate, Ragged, Recaller, Rows


@dataclass(frozen=True)
class Circles:
    people: Ids
    """Everyone in the file, whether or not they have events."""
    friends: Rows
    """For each of them, the codes of the users whom they are linked to."""
    liked: Ragged


class Social(Recaller):
    """score(j) = the number of the user's friends who liked j."""

    path: FilePath
    """A file with a link a row, in the columns `user` and `friend`."""
    columns: dict[str, int | str] = {}
    """Those two columns, if their headers are not the usual ones."""
    mutual: bool = True
    """Whether a link holds both ways. If not, the user follows the friend."""

    def fit(self, data: Data) -> Circles:
        from shortlist.data.lists import read_links

        people, users, friends = read_links(self.path, self.columns)
        if self.mutual:
            users, friends = np.concatenate((users, friends)), np.concatenate((friends, users))
        codes = data.users.codes(people.array)[friends]
        if not (codes >= 0).any():
            raise ShortlistError(f"no friend in {self.path} is among the users; do both hold the same kind of id?")
        links = np.unique((users.astype(np.int64) << 32 | codes)[(codes >= 0) & (users != friends)])
        circles = Rows.grouped((links >> 32).astype(np.int32), links.astype(np.int32), len(people))
        return Circles(people, circles, data.seeds.scored())

    def recall(self, state: Circles, batch: Batch, gate: Gate, limit: int) -> Ragged:
        return gate.product(state.friends.pick(state.people.codes(batch.user_ids)).scored(), state.liked, limit)
