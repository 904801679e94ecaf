mod fixture;
mod grep;
mod index;
mod repository;
