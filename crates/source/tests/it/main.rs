mod fixture;
mod graph;
mod grep;
mod impact;
mod index;
mod nulls;
mod repository;
