"""The Game of the Goose, with the rules of mCRL2's `game_of_goose_stochastic`.

python python/examples/goose.py run goose --set mode=exact
"""

import spinney
from spinney import Chance, Plan, State, param

GOAL, INN = 63, 19
TRAPS = (31, 52)
GEESE = {square for square in range(5, 60) if square % 9 in (0, 5)}
JUMPS = {6: 12, 42: 30, 58: 0}
OPENINGS = {(5, 4): 53, (6, 3): 26}


def landing(square: int, high: int, low: int) -> int:
    if square == 0 and (high, low) in OPENINGS:
        return OPENINGS[high, low]
    step = high + low
    while True:
        square += step
        if square > GOAL:
            square, step = 2 * GOAL - square, -step
        if square not in GEESE:
            return JUMPS.get(square, square)


def is_trapped(square: int, squares: list[int]) -> bool:
    return square in TRAPS and squares.count(square) == 1


class Goose(spinney.Model):
    """Players race to land on 63. A round is a turn, and nobody wins if all are trapped."""

    players: int = param(2, "How many play.", minimum=1, maximum=6)

    def play(self, state: State, chance: Chance) -> None:
        seat, squares, resting = state.seat, state.squares, state.resting
        state.seat = (seat + 1) % self.players
        if resting[seat]:
            resting[seat] = False
        elif not is_trapped(squares[seat], squares):
            square = landing(squares[seat], *chance.shared("dice").pool(2, 6))
            if square in TRAPS or square not in squares[:seat] + squares[seat + 1 :]:
                squares[seat], resting[seat] = square, square == INN

    def is_over(self, state: State) -> bool:
        squares = state.squares
        return GOAL in squares or all(is_trapped(square, squares) for square in squares)

    def winner(self, state: State) -> int | None:
        return state.squares.index(GOAL) + 1 if GOAL in state.squares else None

    def build(self, plan: Plan) -> None:
        plan.state(seat=0, squares=[0] * self.players, resting=[False] * self.players)
        plan.add("move", self.play, writes=["seat", "squares", "resting"]).takes_turns()
        plan.finish_when(self.is_over).winner(self.players, self.winner)
        plan.result("deadlock", lambda state: self.is_over(state) and GOAL not in state.squares)


if __name__ == "__main__":
    spinney.main(Goose)
