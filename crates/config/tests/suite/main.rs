mod layers;
mod mistakes;
mod values;
mod writing;
