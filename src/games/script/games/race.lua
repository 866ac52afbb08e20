-- hobnob game 1
-- A line that begins with two dashes is a note for people, and the game skips it.

title = "Flag race"
about = "Follow the arrow from flag to flag. The first to reach them all wins."

FLAGS = 5 -- Try more.

-- This runs once, when the game starts. Keep all that changes in `game`, and every player will have it.
function setup(game)
  game.flags = {}
  for number = 1, FLAGS do
    local x, y = random_spot()
    game.flags[number] = { x = x, y = y }
  end
  game.go = after(3)
  game.ends = after(180)
  gather()
end

-- This runs for each player, even one who comes late.
function joined(game, player)
  freeze(player, seconds_left(game.go))
end

-- A player's score is how many flags it has reached, so this is the one that comes next.
function next_flag(game, player)
  return game.flags[math.min(score(player) + 1, FLAGS)]
end

-- This runs many times a second.
function tick(game)
  for _, player in ipairs(players()) do
    local flag = next_flag(game, player)
    if distance(player, flag.x, flag.y) < 20 then
      add_score(player, 1)
      sound("point", player) -- Only this player hears it.
      if score(player) == FLAGS then finish(player) end
    end
  end
  if is_over(game.ends) then finish(best_players()) end
end

-- This says what the player `me` sees.
function draw(game, me)
  local flag = next_flag(game, me)
  sprite("flag", flag.x, flag.y - 8, color(me), 2)
  guide(flag.x, flag.y)
  scores()
  countdown(is_over(game.go) and game.ends or game.go)
  banner(is_over(game.go) and "Run to the flag!" or "Get ready...")
end

-- This tells a bot where to go. You can leave it out.
function bot(game, me)
  local flag = next_flag(game, me)
  if random(3) == 1 then walk_to(flag.x + random(-25, 25), flag.y + random(-25, 25)) end
end
