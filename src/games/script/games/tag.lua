-- hobnob game 1
-- A line that begins with two dashes is a note for people, and the game skips it.

title = "Tag"
about = "One of you is it. Touch someone to pass it on. You get a point for each second that you are not it."
fewest = 2

-- This runs once, when the game starts. Keep all that changes in `game`, and every player will have it.
function setup(game)
  game.it = random_player()
  game.ends = after(60) -- Try another number of seconds.
  game.next_point = after(1)
  gather()
  freeze(game.it, 3)
end

-- This runs while player `a` touches player `b`.
function touched(game, a, b)
  if a == game.it and not is_frozen(a) then
    game.it = b
    freeze(b, 2) -- Or they would tag straight back.
    sound("hit")
  end
end

-- This runs many times a second.
function tick(game)
  if not is_here(game.it) then game.it = random_player() end
  if is_over(game.next_point) then
    game.next_point = after(1)
    for _, player in ipairs(everyone_but(game.it)) do add_score(player, 1) end
  end
  if is_over(game.ends) then finish(best_players()) end
end

-- This says what the player `me` sees.
function draw(game, me)
  mark(game.it, "red")
  caption(game.it, "IT")
  countdown(game.ends)
  scores()
  if me == game.it then
    banner("You are it!")
  else
    banner("Run from " .. name(game.it) .. "!")
  end
end

-- This tells a bot where to go. You can leave it out.
function bot(game, me)
  if me == game.it then
    local prey = everyone_but(me)[1]
    if prey then walk_to(position(prey)) end
  elseif distance(me, game.it) < 90 then
    walk_to(random_spot())
  end
end
