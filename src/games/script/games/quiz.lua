-- hobnob game 1
-- A line that begins with two dashes is a note for people, and the game skips it.

title = "Quiz"
about = "Pick the right answer. The sooner you do, the more points you get."
screen = true -- This game has a screen of its own, and is not played on the map.

-- Write your own. `right` says which of the answers is right.
QUESTIONS = {
  { ask = "How many legs has a spider?", answers = { "Six", "Eight", "Ten" }, right = 2 },
  { ask = "Which planet is nearest to the Sun?", answers = { "Mercury", "Venus", "Mars" }, right = 1 },
  { ask = "What do blue and yellow paint make?", answers = { "Purple", "Orange", "Green" }, right = 3 },
  { ask = "Which of these can't fly?", answers = { "A bat", "A penguin", "A swan" }, right = 2 },
}

-- Keep all that changes in `game`, and every player will have it.
function ask(game, number)
  game.number, game.points, game.is_open, game.ends = number, {}, true, after(15)
end

-- This runs once, when the game starts.
function setup(game)
  ask(game, 1)
end

-- This runs when a player presses something that `draw` has offered it.
function act(game, player, action, value)
  local is_right = value == QUESTIONS[game.number].right
  game.points[player] = is_right and 10 + seconds_left(game.ends) or 0
end

-- This runs many times a second.
function tick(game)
  if game.is_open and (is_over(game.ends) or count(game.points) >= #players()) then
    for player, points in pairs(game.points) do add_score(player, points) end
    game.is_open, game.ends = false, after(4)
    sound("point")
  elseif is_over(game.ends) then
    if game.number == #QUESTIONS then finish(best_players()) else ask(game, game.number + 1) end
  end
end

-- This says what the player `me` sees.
function draw(game, me)
  local question = QUESTIONS[game.number]
  banner("Question " .. game.number .. " of " .. #QUESTIONS)
  heading(question.ask)
  scores()
  if not game.is_open then
    card(question.answers[question.right])
    for player, points in pairs(game.points) do caption(player, "+" .. points) end
  elseif game.points[me] then
    text("Waiting for the others...")
  else
    countdown(game.ends)
    choices("answer", question.answers)
  end
end
