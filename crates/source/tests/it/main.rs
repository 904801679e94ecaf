mod fixture;
mod repository;
