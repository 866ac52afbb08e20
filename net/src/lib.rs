//! Serverless multiplayer rooms for games.
